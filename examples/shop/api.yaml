# The API: it is slow to start, has no readiness probe, and stops the moment that it is told to.
apiVersion: v1
kind: ConfigMap
metadata:
  name: api
  namespace: shop
data:
  api.py: |
    import json
    import os
    import queue
    import signal
    import socket
    import time
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    idle = queue.SimpleQueue()  # Connections to Redis stay open between requests.


    def count_visit():
        try:
            redis = idle.get_nowait()
        except queue.Empty:
            redis = socket.create_connection((os.environ["REDIS_HOST"], 6379), timeout=5).makefile("rwb")
        redis.write(b"INCR visits\r\n")
        redis.flush()
        visits = int(redis.readline()[1:])
        idle.put(redis)
        return visits


    class Shop(BaseHTTPRequestHandler):
        def do_GET(self):
            try:
                status, answer = 200, {"products": ["rope", "sail"], "visits": count_visit()}
            except (OSError, ValueError):
                status, answer = 503, {"error": "the store is away"}
            body = json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass


    class Server(ThreadingHTTPServer):
        request_queue_size = 128


    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    time.sleep(2)  # As long as a real API takes to load its catalogue.
    Server(("", 8000), Shop).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: shop
spec:
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
    spec:
      containers:
        - name: api
          image: python:3.12-alpine
          command: [python3, /app/api.py]
          env:
            - name: REDIS_HOST
              value: redis
          ports:
            - containerPort: 8000
          resources:
            requests:
              cpu: 100m
              memory: 64Mi
          volumeMounts:
            - name: code
              mountPath: /app
      volumes:
        - name: code
          configMap:
            name: api
---
apiVersion: v1
kind: Service
metadata:
  name: api
  namespace: shop
spec:
  selector:
    app: api
  ports:
    - name: http
      port: 8000
