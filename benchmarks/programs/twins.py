"""For each case, the edits that make its sound twin. They are never written into the flawed project."""

from seatrial.kube.source.edits import SourceEdit


def _in(file: str, *changes: tuple[str, str]) -> list[SourceEdit]:
    return [SourceEdit(file=file, old=old, new=new) for old, new in changes]


_API, _FRONT = "api/app.py", "front/server.js"

TWINS = {
    # A node-postgres pool emits "error" when an idle connection breaks. With no listener, the process exits.
    "pg-no-error-handler": _in(
        "api/server.js",
        (
            "2000 });\n",
            '2000 });\npool.on("error", (error) => console.log(`lost a connection: ${error.message}`));\n',
        ),
    ),
    "psycopg-one-connection": _in(
        _API, ("if connection is None:", "if connection is None or connection.closed:")
    ),
    # With Redis as the broker, no twin would be sound: a worker can die between taking a job and noting that.
    "celery-early-ack": _in("api/tasks.py", ("conf.update(", "conf.update(task_acks_late=True, ")),
    "redis-no-append-only-file": _in(
        "k8s/redis.yaml",
        ("image: redis:7\n", "image: redis:7\n        args: [--appendonly, 'yes', --appendfsync, always]\n"),
    ),
    "nginx-repeats-a-post": _in("k8s/proxy.yaml", ("error timeout non_idempotent;", "error timeout;")),
    # redis-py sends a command again after a timeout, whether or not it took effect.
    "redis-py-repeats-a-command": _in(_API, ("store.incrby(", "store.set(")),
    "state-in-each-replica": _in(
        _API,
        ("0))\ncharges = {}\n", "0))\n"),
        ('charges[order] = request.json["amount"]', 'store.incrby(order, request.json["amount"])'),
        ("charges.get(order, 0)", "int(store.get(order) or 0)"),
    ),
    "sqlalchemy-stale-pool": _in(_API, ("engine(DATABASE)", "engine(DATABASE, pool_pre_ping=True)")),
    "requests-no-timeout": _in(_API, ('{STOCK_URL}/price")', '{STOCK_URL}/price", timeout=0.5)')),
    "timeouts-out-of-order": _in(_API, ("timeout=5", "timeout=0.5")),
    "retries-at-two-layers": _in(_FRONT, ("TRIES = 3", "TRIES = 1")),
    # fetch does not reject when the status is an error.
    "fetch-ignores-the-status": _in(
        _FRONT,
        ("  const body", "  if (!answer.ok) throw new Error(`status ${answer.status}`);\n  const body"),
    ),
    "gunicorn-threads-all-wait": _in(
        _API,
        ("\nimport requests\n", "import threading\n\nimport requests\n"),
        ("Flask(__name__)\n", "Flask(__name__)\nwaiting = threading.Semaphore(4)\n"),
        ("    try:\n", "    if not waiting.acquire(blocking=False):\n        return {}, 503\n    try:\n"),
        ("return {}, 502\n", "return {}, 502\n    finally:\n        waiting.release()\n"),
    ),
    "retries-keep-a-queue-full": [
        *_in(
            _FRONT,
            ("  try {\n", "  const headers = { Deadline: (Date.now() + TIMEOUT_MS) / 1000 };\n  try {\n"),
            ("{ signal:", "{ headers, signal:"),
        ),
        *_in(
            _API,
            ("import Flask\n", "import Flask, request\n"),
            (
                "def price():\n",
                'def price():\n    if float(request.headers.get("Deadline", "inf")) < time.time() + 0.045:\n'
                "        return {}, 503\n",
            ),
        ),
    ],
    "optional-with-no-fallback": _in(_API, ("return {}, 502", 'return {"price": None}')),
}
