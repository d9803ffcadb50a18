"""Times whole runs on the lab, and checks what each one concluded. Needs Linux and root.

    python benchmarks/lab.py nginx shop
    python benchmarks/lab.py --sock-shop DIR front-end sock-shop overlap

Each run is the real command, and starts and removes a lab of its own. No image is pulled.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"
STORES = {"carts-db", "catalogue-db", "orders-db", "rabbitmq", "session-db", "user-db"}
UNDELAYED = {"carts", "orders", "queue-master", "shipping"}
STATELESS = UNDELAYED | {"catalogue", "front-end", "payment", "user"}
APART = {"slow-dependency", "no-timeout", "stale-connection", "data-loss"}
"""Causes that say nothing of whether the losses of pods were mended."""


@dataclass
class Run:
    folder: Path
    seconds: float
    record: dict

    def names(self, status: str) -> set[str]:
        findings = (f for f in self.record["findings"] if f["cause"] not in APART)
        return {f["subject"].split("/")[1] for f in findings if f["status"] == status}

    @property
    def verdicts(self) -> dict:
        """For each scenario, what its conclusive trials said before repair and on the whole patch."""
        said: dict = {}
        for trial in self.record["trials"]:
            if trial["verdict"] != "inconclusive" and (
                trial["stage"] == "experiment" or trial["variant"] == self.record["variant"]
            ):
                said.setdefault((trial["scenario"], trial["stage"]), set()).add(trial["verdict"])
        return said


@dataclass
class Benchmarks:
    out: Path
    runs: int
    sock_shop: Path | None
    recheck: bool

    def seatrial(self, name: str, *arguments: object) -> Run:
        folder = self.out / name
        command = [sys.executable, "-m", "seatrial", *map(str, arguments), "--lab", "--no-pull", "--yes"]
        with tempfile.TemporaryDirectory() as scratch, (self.out / f"{name}.log").open("w") as log:
            began = time.monotonic()
            own_lab = os.environ | {"SEATRIAL_LAB_DIR": f"{scratch}/lab"}
            subprocess.run([*command, "--out", folder], env=own_lab, stdout=log, stderr=log)
            run = Run(folder, time.monotonic() - began, json.loads((folder / "result.json").read_text()))
        verdicts = [trial["verdict"] for trial in run.record["trials"]]
        print(
            f"{name}: {run.seconds:.0f} s, {run.record['state']}, {len(verdicts)} trials "
            f"({verdicts.count('inconclusive')} inconclusive), {len(run.record['rejected'])} rejected; "
            f"fixed {sorted(run.names('fixed'))}, open {sorted(run.names('open'))}",
            flush=True,
        )
        return run

    def repairs(
        self, name: str, source: Path, *only: str, runs: int, fixed: set[str], left: set[str]
    ) -> bool:
        done = [self.seatrial(f"{name}-{n}", "run", source, "--no-memory", *only) for n in range(1, runs + 1)]
        right = sum((run.names("fixed"), run.names("open")) == (fixed, left) for run in done)
        print(f"{name}: as expected in {right} of {runs} runs", flush=True)
        if not self.recheck:
            return right == runs
        check = self.seatrial(f"{name}-check", "check", done[-1].folder / "fixed", *only)
        again = sorted(fixed & (check.names("open") | check.names("suspected")))
        print(f"{name}: broke again in fixed/: {again}", flush=True)
        return right == runs and not again and check.record["state"] == "done"

    def overlap(self) -> bool:
        """On the workloads with no declared delay: one trial after another, the rest would take hours."""
        arguments = ["run", self.sock_shop, "--no-memory", "--only", ",".join(sorted(UNDELAYED))]
        together = self.seatrial("overlapping", *arguments)
        serial = self.seatrial("serial", *arguments, "--jobs", 1)
        same = together.verdicts == serial.verdicts and together.record["repairs"] == serial.record["repairs"]
        print(
            f"overlap: {serial.seconds / together.seconds:.2f} times sooner; same verdicts and patch: {same}"
        )
        return same and serial.seconds >= 2.5 * together.seconds

    def all(self) -> dict[str, Callable[[], bool]]:
        socks, runs = self.sock_shop or Path(), self.runs
        return {
            "nginx": lambda: self.repairs("nginx", EXAMPLES / "nginx", runs=runs, fixed={"web"}, left=set()),
            "shop": lambda: self.repairs(
                "shop", EXAMPLES / "shop", runs=1, fixed={"api", "storefront"}, left={"redis"}
            ),
            "front-end": lambda: self.repairs(
                "front-end", socks, "--only", "front-end", runs=runs, fixed={"front-end"}, left=set()
            ),
            "sock-shop": lambda: self.repairs("sock-shop", socks, runs=1, fixed=STATELESS, left=STORES),
            "overlap": self.overlap,
        }


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="+", choices=["nginx", "shop", "front-end", "sock-shop", "overlap"])
    parser.add_argument("--sock-shop", type=Path, help="deploy/kubernetes/manifests of microservices-demo")
    parser.add_argument("--runs", type=int, default=5, help="repeats of nginx and front-end")
    parser.add_argument("--no-check", action="store_true", help="do not run `seatrial check` on fixed/")
    parser.add_argument("--out", type=Path, default=Path("seatrial-runs/benchmarks"))
    given = parser.parse_args()
    if not given.sock_shop and set(given.names) - {"nginx", "shop"}:
        parser.error("these benchmarks need --sock-shop")
    given.out.mkdir(parents=True, exist_ok=True)
    benchmarks = Benchmarks(given.out, given.runs, given.sock_shop, not given.no_check).all()
    met = [benchmarks[name]() for name in given.names]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
