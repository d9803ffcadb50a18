"""Times the real command on the simulator, and measures its peak memory. Needs a Unix, and no root.

    python benchmarks/simulator.py scale search
    python benchmarks/simulator.py apps --apps DIR --apps DIR

`scale` runs the whole cycle on generated systems of 100 and 1,000 workloads. `search` runs `explore` on one
core and on all. `apps` runs the whole cycle on each folder of manifests.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

import yaml

TEAM = 10
SHARED = ["auth", "config", "audit"]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    record: dict


def workload(
    random: Random, name: str, calls: list[str], *, store: bool = False, entry: bool = False
) -> list[dict]:
    port, labels = 5432 if store else 8080, {"app": name}
    container = {
        "name": "main",
        "image": "postgres:17" if store else f"example.com/{name}:1",
        "ports": [{"containerPort": port}],
        "env": [{"name": f"PEER{n}_URL", "value": f"http://{callee}"} for n, callee in enumerate(calls)],
        "resources": {"requests": {"cpu": f"{random.randrange(50, 500)}m", "memory": "128Mi"}},
    }
    if random.random() < 0.6:
        timing = {"initialDelaySeconds": random.randrange(30), "periodSeconds": random.choice([2, 5, 10])}
        container["readinessProbe"] = {"tcpSocket": {"port": port}} | timing
    if random.random() < 0.3:
        container["lifecycle"] = {"preStop": {"sleep": {"seconds": random.choice([3, 5, 10])}}}
    spec = {
        "replicas": 1 if store else random.choice([1, 1, 2, 2, 3, 5]),
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
    }
    served = {"selector": labels, "ports": [{"port": port}], "type": "LoadBalancer" if entry else "ClusterIP"}
    bodies = [("apps/v1", "StatefulSet" if store else "Deployment", spec), ("v1", "Service", served)]
    if random.random() < 0.2:
        bodies.append(
            ("policy/v1", "PodDisruptionBudget", {"maxUnavailable": 1, "selector": spec["selector"]})
        )
    return [{"apiVersion": a, "kind": k, "metadata": {"name": name}, "spec": s} for a, k, s in bodies]


def generate(size: int, folder: Path) -> Path:
    """Teams of ten, each with an entry point, a web of calls and a store; and three shared Services."""
    random = Random(size)
    objects = [body for name in SHARED for body in workload(random, name, [])]
    for number in range(size - len(SHARED)):
        team, place = divmod(number, TEAM)
        later = [f"team{team}-{n}" for n in range(place + 1, min(TEAM, size - len(SHARED) - team * TEAM))]
        calls = random.sample(later, min(2, len(later))) + random.sample(SHARED, random.random() < 0.3)
        store = place == TEAM - 1
        objects += workload(random, f"team{team}-{place}", calls * (not store), store=store, entry=place == 0)
    folder.mkdir(parents=True)
    (folder / "all.yaml").write_text(yaml.safe_dump_all(json.loads(json.dumps(objects)), sort_keys=False))
    return folder


def seatrial(*arguments: object) -> Run:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "seatrial", *map(str, arguments), "--out", f"{out}/run"]
        began = time.monotonic()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            command, stdout=quiet, stderr=quiet, env=os.environ | {"SEATRIAL_STATE": out}
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        if status:
            sys.exit(f"{' '.join(command)} failed")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Run(seconds, megabytes, json.loads(Path(out, "run/result.json").read_text()))


def cycle(title: str, source: Path, runs: int) -> tuple[float, float]:
    done = [seatrial("run", source, "--no-memory") for _ in range(runs)]
    seconds, megabytes, record = (
        median(r.seconds for r in done),
        max(r.megabytes for r in done),
        done[0].record,
    )
    statuses = [finding["status"] for finding in record["findings"]]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("fixed", "open", "suspected"))
    print(
        f"{title}: {seconds:.2f} s, {megabytes:.0f} MB, {len(record['trials'])} trials; {counts}", flush=True
    )
    return seconds, megabytes


def scale(scratch: Path, runs: int) -> bool:
    (small, _), (large, megabytes) = (
        cycle(f"{size} workloads", generate(size, scratch / str(size)), runs) for size in (100, 1000)
    )
    print(f"ten times the workloads: {large / small:.1f} times the time")
    return large <= 60 and megabytes <= 1000 and large <= 15 * small


def search(scratch: Path) -> bool:
    source, tried = generate(100, scratch / "search"), []
    for jobs in (1, os.cpu_count()):
        record = seatrial("explore", source, "--max-time", "20s", "--jobs", jobs).record
        tried.append(int(re.search(r"Searched (\d+)", " ".join(record["notes"]))[1]))
        print(
            f"search, {jobs} at once: {tried[-1]} scenarios in 20 s, {len(record['finds'])} finds", flush=True
        )
    return tried[1] > tried[0]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="+", choices=["scale", "search", "apps"])
    parser.add_argument("--apps", type=Path, action="append", default=[], metavar="DIR", help="repeatable")
    parser.add_argument("--runs", type=int, default=3, help="the median counts")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmarks = {
            # First, since a child's peak memory is never below ours, which generating a system raises.
            "apps": lambda: max([cycle(app.name, app, given.runs)[0] for app in given.apps], default=99) <= 5,
            "scale": lambda: scale(Path(scratch), given.runs),
            "search": lambda: search(Path(scratch)),
        }
        met = [measure() for name, measure in benchmarks.items() if name in given.names]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
