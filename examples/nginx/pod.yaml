# One web server, started by hand. If it stops, it stays stopped.
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels:
    app: web
spec:
  restartPolicy: Never
  containers:
    - name: nginx
      image: nginx:1.27
      ports:
        - containerPort: 80
