"""The workloads of the cases. Only nginx's configuration names an address, so calls must be observed."""

from dataclasses import dataclass
from pathlib import Path

SERVICES = Path(__file__).parent / "services"
NGINX = """\
upstream api {
  server api:8000 max_fails=0;
  server api:8000 max_fails=0;
}
server {
  listen 8000;
  location / {
    proxy_pass http://api;
    proxy_read_timeout 300ms;
    proxy_next_upstream error timeout non_idempotent;
  }
}
"""
TESTS = {"test_app.py": "python -m unittest", "server.test.js": "node --test"}


@dataclass(frozen=True)
class Program:
    folder: str
    """Its folder in the project."""
    source: str
    """Its folder under services/. It also gets the files of each folder above that one."""

    def files(self) -> dict[str, str]:
        own = SERVICES / self.source
        folders = [one for one in (*reversed(own.parents), own) if SERVICES in one.parents]
        return {
            file.name: file.read_text() for one in folders for file in sorted(one.iterdir()) if file.is_file()
        }

    @property
    def test(self) -> str | None:
        return next((TESTS[name] for name in self.files() if name in TESTS), None)


@dataclass(frozen=True)
class Workload:
    name: str
    container: dict
    program: Program | None = None
    """What its image is built from, unless the container names one."""
    port: int = 0
    replicas: int = 1
    data: bool = False
    """It has an empty directory at /data."""
    nginx_site: str = ""

    def objects(self, image: str | None) -> list[dict]:
        objects, labels = [], {"app": self.name}
        container = {"name": self.name, "image": image} | self.container
        pod = {"containers": [container], "terminationGracePeriodSeconds": 4}
        if self.data:
            container["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
            pod["volumes"] = [{"name": "data", "emptyDir": {}}]
        if self.nginx_site:
            container["volumeMounts"] = [{"name": "conf", "mountPath": "/etc/nginx/conf.d"}]
            pod["volumes"] = [{"name": "conf", "configMap": {"name": self.name}}]
            objects.append(self._object("v1", "ConfigMap", data={"default.conf": self.nginx_site}))
        template = {"metadata": {"labels": labels}, "spec": pod}
        spec = {"replicas": self.replicas, "selector": {"matchLabels": labels}, "template": template}
        objects.append(self._object("apps/v1", "Deployment", spec=spec))
        if self.port:
            container["readinessProbe"] = {"tcpSocket": {"port": self.port}, "periodSeconds": 1}
            spec = {"selector": labels, "ports": [{"port": self.port}]}
            objects.append(self._object("v1", "Service", spec=spec))
        return objects

    def _object(self, version: str, kind: str, **rest: dict) -> dict:
        return {"apiVersion": version, "kind": kind, "metadata": {"name": self.name}} | rest


def flask(source: str, name: str = "api", *, threads: int = 8, replicas: int = 1) -> Workload:
    command = ["gunicorn", "--bind=:8000", f"--threads={threads}", "--worker-tmp-dir=/dev/shm", "app:app"]
    return Workload(name, {"command": command}, Program(name, f"python/{source}"), 8000, replicas)


def node(source: str, name: str = "front") -> Workload:
    return Workload(name, {"command": ["node", "server.js"]}, Program(name, f"node/{source}"), 8000)


def redis(*, durable: bool = True) -> Workload:
    args = {"args": ["--appendonly", "yes", "--appendfsync", "always"]} if durable else {}
    return Workload("redis", {"image": "redis:7"} | args, port=6379, data=True)


def worker_of(api: Workload) -> Workload:
    """As is usual with Celery, it has the API's source and image."""
    command = ["celery", "--app=tasks.jobs", "worker", "--concurrency=5"]
    command += ["--without-mingle", "--without-gossip", "--without-heartbeat"]
    return Workload("worker", {"command": command}, api.program)


_LOGIN = [{"name": name, "value": "app"} for name in ("POSTGRES_USER", "POSTGRES_PASSWORD")]
POSTGRES = Workload("db", {"image": "postgres:15", "env": _LOGIN}, port=5432)
BROKER = Workload("broker", {}, Program("broker", "rabbitmq"), 5672, data=True)
PROXY = Workload("proxy", {"image": "nginx:1.27"}, port=8000, nginx_site=NGINX)
STOCK = flask("stock", "stock")
