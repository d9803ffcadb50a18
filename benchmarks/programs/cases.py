"""Bugs between programs, each with a twin that differs only in not having it."""

from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.programs.project import project_files, write_files
from benchmarks.programs.systems import (
    BROKER,
    POSTGRES,
    PROXY,
    STOCK,
    Workload,
    flask,
    node,
    redis,
    worker_of,
)
from benchmarks.programs.twins import TWINS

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
    workloads: list[Workload]
    journeys: dict[str, dict] = field(default_factory=dict)

    def files(self, *, twin: bool, **settings: object) -> dict[str, str]:
        """`settings` are further keys of seatrial.yaml."""
        edits = TWINS[self.name] if twin else []
        return project_files(self.workloads, {"journeys": self.journeys} | settings, edits)

    def write(self, folder: Path, *, twin: bool, **settings: object) -> Path:
        return write_files(folder, self.files(twin=twin, **settings))


CASES = [
    Case(
        "pg-no-error-handler",
        "Deployment/api",
        "exits-without-dependency",
        "dependency-restart",
        [node("pool", "api"), POSTGRES],
    ),
    Case(
        "psycopg-one-connection",
        "Deployment/api",
        "stays-failing",
        "dependency-restart",
        [flask("psycopg"), POSTGRES],
    ),
    Case(
        "celery-early-ack",
        "Deployment/worker",
        "lost-write",
        "writes-in-crash",
        [flask("queued"), worker_of(flask("queued")), BROKER, redis()],
        {"charge": CHARGE | {"verify": CHARGE["verify"] | {"within": 20}}},
    ),
    Case(
        "redis-no-append-only-file",
        "Deployment/redis",
        "lost-write",
        "writes-in-crash",
        [flask("ledger/direct"), redis(durable=False)],
        {"charge": CHARGE},
    ),
    Case(
        "nginx-repeats-a-post",
        "Deployment/proxy",
        "corrupt-write",
        "writes-on-reset",
        [PROXY, flask("ledger/direct"), redis()],
        {"charge": CHARGE | {"service": "proxy"}},
    ),
    Case(
        "redis-py-repeats-a-command",
        "Deployment/api",
        "corrupt-write",
        "writes-on-lost-reply",
        [flask("ledger/retried"), redis()],
        {"charge": CHARGE},
    ),
    Case(
        "state-in-each-replica",
        "Deployment/api",
        "unshared-write",
        "writes-in-crash",
        [flask("in-memory", replicas=2), redis()],
        {"charge": CHARGE},
    ),
    Case(
        "sqlalchemy-stale-pool",
        "Deployment/api",
        "stale-connection",
        "dependency-errors",
        [flask("sqlalchemy"), POSTGRES],
    ),
    Case(
        "requests-no-timeout",
        "Deployment/api",
        "no-timeout",
        "dependency-timeout",
        [flask("catalogue/no-timeout"), STOCK],
        {"price": PRICE},
    ),
    Case(
        "timeouts-out-of-order",
        "Deployment/api",
        "timeout-exceeds-callers",
        "dependency-timeout",
        [node("front/plain"), flask("catalogue/long-timeout"), STOCK],
        {"price": FRONT_PRICE},
    ),
    Case(
        "retries-at-two-layers",
        "Deployment/front",
        "retry-amplification",
        "dependency-errors",
        [node("front/retrying"), flask("catalogue/retrying"), STOCK],
        {"price": FRONT_PRICE, "direct": PRICE},
    ),
    Case(
        "fetch-ignores-the-status",
        "Deployment/front",
        "wrong-answer",
        "dependency-errors",
        [node("front/unchecked"), STOCK],
        {"price": {"service": "front", "steps": [{"path": "/price", "expect": {"/price": 100}}]}},
    ),
    Case(
        "gunicorn-threads-all-wait",
        "Deployment/api",
        "stalls-other-requests",
        "dependency-slowdown",
        [flask("catalogue/long-timeout"), STOCK],
        {"price": PRICE, "about": {"service": "api", "steps": [{"path": "/about"}]}},
    ),
    Case(
        "retries-keep-a-queue-full",
        "Deployment/api",
        "stays-overloaded",
        "dependency-slowdown",
        [node("front/impatient"), flask("catalogue/slow", threads=1), STOCK],
        {"price": FRONT_PRICE},
    ),
    Case(
        "optional-with-no-fallback",
        "Deployment/api",
        "needs-optional-dependency",
        "optional-dependency",
        [flask("catalogue/short-timeout"), STOCK],
        {"price": PRICE | {"optional": ["stock"]}},
    ),
]
