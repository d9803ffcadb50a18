# Two replicas of `seatrial guard` in front of the tool server `shop`. The app calls http://shop-guard:8400.
# Set the image, the upstream and the policy, and give it a Redis:
#   kubectl create secret generic shop-guard --from-literal=redis=redis://:PASSWORD@HOST:6379/0
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-guard
data:
  seatrial-guards.yaml: |
    format: 1
    guards:
    - {guard: once, target: Tool/POST /refunds}
    - {guard: retry, target: Tool/*}
    - {guard: deadline, target: Tool/*, seconds: 20}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-guard
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: shop-guard}
  template:
    metadata:
      labels: {app: shop-guard}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9400"
    spec:
      automountServiceAccountToken: false
      # --drain, 25 s for the calls under way, and the last writes to Redis.
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: DoNotSchedule
        nodeTaintsPolicy: Honor
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels: {app: shop-guard}
      containers:
      - name: guard
        image: registry.example.com/seatrial:0.1.0  # built from deploy/Containerfile
        args:
        - guard
        - /etc/seatrial/seatrial-guards.yaml
        - --upstream=http://shop:9000
        - --listen=0.0.0.0:8400
        - --admin=0.0.0.0:9400
        - --drain=5
        env:
        - name: SEATRIAL_REDIS
          valueFrom:
            secretKeyRef: {name: shop-guard, key: redis}
        ports:
        - {name: http, containerPort: 8400}
        - {name: admin, containerPort: 9400}
        startupProbe:
          httpGet: {path: /healthz, port: admin}
          periodSeconds: 1
          failureThreshold: 60
        readinessProbe:
          httpGet: {path: /readyz, port: admin}
          periodSeconds: 2
          timeoutSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: admin}
          timeoutSeconds: 5
        resources:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 512Mi}
        securityContext:
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: policy, mountPath: /etc/seatrial, readOnly: true}
      volumes:
      - name: policy
        configMap: {name: shop-guard}
---
apiVersion: v1
kind: Service
metadata:
  name: shop-guard
spec:
  selector: {app: shop-guard}
  ports:
  - {name: http, port: 8400, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shop-guard
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: shop-guard}
