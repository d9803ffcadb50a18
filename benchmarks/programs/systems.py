"""The manifests of the cases. Only nginx's configuration names an address, so calls must be observed."""

from typing import Any

NGINX = """
upstream api {{ server api:8000 max_fails=0; server api:8000 max_fails=0; }}
server {{
  listen 8000;
  location / {{ proxy_pass http://api; proxy_read_timeout 300ms; proxy_next_upstream error timeout {also}; }}
}}
"""


def deployed(name: str, container: dict, port: int = 0, replicas: int = 1, volumes: tuple = ()) -> list[dict]:
    labels, container = {"app": name}, {"name": name} | container
    if port:
        container.setdefault("readinessProbe", {"tcpSocket": {"port": port}, "periodSeconds": 1})
    pod = {"containers": [container], "volumes": list(volumes), "terminationGracePeriodSeconds": 4}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    objects = [{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}]
    if port:
        spec = {"selector": labels, "ports": [{"port": port}]}
        objects.append({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
    return objects


def variables(**values: object) -> list[dict]:
    return [{"name": name, "value": str(value)} for name, value in values.items() if value]


def postgres() -> list[dict]:
    container = {"image": "postgres:15", "env": variables(POSTGRES_USER="app", POSTGRES_PASSWORD="app")}
    return deployed("db", container, 5432)


def redis(*, durable: bool = True) -> list[dict]:
    args = ["--appendonly", "yes", "--appendfsync", "always"] if durable else []
    container = {"image": "redis:7", "args": args, "volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    return deployed("redis", container, 6379, volumes=({"name": "data", "emptyDir": {}},))


def flask(
    module: str, name: str = "api", *, threads: int = 8, replicas: int = 1, **env: object
) -> list[dict]:
    command = [
        "gunicorn",
        "--bind=:8000",
        f"--threads={threads}",
        "--worker-tmp-dir=/dev/shm",
        f"{module}:app",
    ]
    return deployed(
        name, {"image": "programs/python", "command": command, "env": variables(**env)}, 8000, replicas
    )


def node_pool(sound: bool) -> list[dict]:
    container = {"image": "programs/node", "command": ["node", "pool.js"], "env": variables(SOUND=sound)}
    return deployed("api", container, 8000) + postgres()


def celery(sound: bool) -> list[dict]:
    command = [
        "celery",
        "--app=ledger.jobs",
        "worker",
        "--concurrency=5",
        "--without-mingle",
        "--without-gossip",
        "--without-heartbeat",
    ]
    worker = {"image": "programs/python", "command": command, "env": variables(WAY="queued", SOUND=sound)}
    container = {"image": "programs/rabbitmq", "volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    broker = deployed("broker", container, 5672, volumes=({"name": "data", "emptyDir": {}},))
    return flask("ledger", WAY="queued") + deployed("worker", worker) + broker + redis()


def nginx(sound: bool) -> list[dict]:
    data = {"default.conf": NGINX.format(also="" if sound else "non_idempotent")}
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "proxy"}, "data": data}
    container = {"image": "nginx:1.27", "volumeMounts": [{"name": "conf", "mountPath": "/etc/nginx/conf.d"}]}
    proxy = deployed("proxy", container, 8000, volumes=({"name": "conf", "configMap": {"name": "proxy"}},))
    return [settings, *proxy, *flask("ledger", WAY="direct"), *redis()]


def front(**env: object) -> list[dict]:
    container = {"image": "programs/node", "command": ["node", "front.js"], "env": variables(**env)}
    return deployed("front", container, 8000)


def stock() -> list[dict]:
    return flask("stock", "stock")


def catalogue(**settings: Any) -> list[dict]:
    return flask("catalogue", **settings) + stock()
