"""Bugs between programs, each with a twin that differs only in not having it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from benchmarks.programs import systems

CHARGE = {
    "service": "api",
    "steps": [{"method": "POST", "path": "/orders/{id}", "json": {"amount": 100}}],
    "verify": {"path": "/orders/{id}", "applied": {"/charged": 100}, "absent": {"/charged": 0}, "within": 5},
}
PRICE = {"service": "api", "steps": [{"path": "/price"}]}
FRONT_PRICE = PRICE | {"service": "front"}


@dataclass(frozen=True)
class Case:
    name: str
    subject: str
    cause: str
    check: str
    """The check that should find it."""
    objects: Callable[[bool], list[dict]]
    """Takes whether it is the sound twin."""
    journeys: dict[str, dict] = field(default_factory=dict)

    def write(self, folder: Path, *, twin: bool) -> Path:
        objects, config = self.objects(twin), {"builds": {}, "rate": 10, "copies": 1}
        manifests = yaml.safe_dump_all(objects, sort_keys=False)
        for image in (one for one in ("python", "node", "rabbitmq") if f"programs/{one}" in manifests):
            shutil.copytree(Path(__file__).parent / image, folder / image, dirs_exist_ok=True)
            config["builds"][f"programs/{image}"] = {"context": image}
        (folder / "app.yaml").write_text(manifests)
        (folder / "seatrial.yaml").write_text(yaml.safe_dump(config | {"journeys": self.journeys}))
        return folder


CASES = [
    Case(
        "pg-no-error-handler",
        "Deployment/api",
        "exits-without-dependency",
        "dependency-restart",
        systems.node_pool,
    ),
    Case(
        "psycopg-one-connection",
        "Deployment/api",
        "stays-failing",
        "dependency-restart",
        lambda sound: systems.flask("one_connection", threads=1, SOUND=sound) + systems.postgres(),
    ),
    Case(
        "celery-early-ack",
        "Deployment/worker",
        "lost-write",
        "writes-in-crash",
        systems.celery,
        {"charge": CHARGE | {"verify": CHARGE["verify"] | {"within": 20}}},
    ),
    Case(
        "redis-no-append-only-file",
        "Deployment/redis",
        "lost-write",
        "writes-in-crash",
        lambda sound: systems.flask("ledger", WAY="direct") + systems.redis(durable=sound),
        {"charge": CHARGE},
    ),
    Case(
        "nginx-repeats-a-post",
        "Deployment/proxy",
        "corrupt-write",
        "writes-on-reset",
        systems.nginx,
        {"charge": CHARGE | {"service": "proxy"}},
    ),
    Case(
        "redis-py-repeats-a-command",
        "Deployment/api",
        "corrupt-write",
        "writes-on-lost-reply",
        lambda sound: systems.flask("ledger", WAY="retried", SOUND=sound) + systems.redis(),
        {"charge": CHARGE},
    ),
    Case(
        "state-in-each-replica",
        "Deployment/api",
        "unshared-write",
        "writes-in-crash",
        lambda sound: systems.flask("ledger", replicas=2, WAY="in-memory", SOUND=sound) + systems.redis(),
        {"charge": CHARGE},
    ),
    Case(
        "sqlalchemy-stale-pool",
        "Deployment/api",
        "stale-connection",
        "dependency-errors",
        lambda sound: systems.flask("stale_pool", SOUND=sound) + systems.postgres(),
    ),
    Case(
        "requests-no-timeout",
        "Deployment/api",
        "no-timeout",
        "dependency-timeout",
        lambda sound: systems.catalogue(TIMEOUT=0.5 if sound else None),
        {"price": PRICE},
    ),
    Case(
        "timeouts-out-of-order",
        "Deployment/api",
        "timeout-exceeds-callers",
        "dependency-timeout",
        lambda sound: systems.front() + systems.catalogue(TIMEOUT=0.5 if sound else 5),
        {"price": FRONT_PRICE},
    ),
    Case(
        "retries-at-two-layers",
        "Deployment/front",
        "retry-amplification",
        "dependency-errors",
        lambda sound: systems.front(TRIES=1 if sound else 3) + systems.catalogue(TIMEOUT=0.1, RETRIES=3),
        {"price": FRONT_PRICE, "direct": PRICE},
    ),
    Case(
        "fetch-ignores-the-status",
        "Deployment/front",
        "wrong-answer",
        "dependency-errors",
        lambda sound: systems.front(CALLS="STOCK", IGNORES_STATUS=not sound) + systems.stock(),
        {"price": {"service": "front", "steps": [{"path": "/price", "expect": {"/price": 100}}]}},
    ),
    Case(
        "gunicorn-threads-all-wait",
        "Deployment/api",
        "stalls-other-requests",
        "dependency-slowdown",
        lambda sound: systems.catalogue(TIMEOUT=5, MOST_WAITING=4 if sound else None),
        {"price": PRICE, "about": {"service": "api", "steps": [{"path": "/about"}]}},
    ),
    Case(
        "retries-keep-a-queue-full",
        "Deployment/api",
        "stays-overloaded",
        "dependency-slowdown",
        lambda sound: (
            systems.front(TIMEOUT=300, TRIES=3)
            + systems.catalogue(threads=1, TIMEOUT=0.25, WORK=0.045, DROPS_LATE=sound)
        ),
        {"price": FRONT_PRICE},
    ),
    Case(
        "optional-with-no-fallback",
        "Deployment/api",
        "needs-optional-dependency",
        "optional-dependency",
        lambda sound: systems.catalogue(TIMEOUT=0.3, FALLS_BACK=sound),
        {"price": PRICE | {"optional": ["stock"]}},
    ),
]
