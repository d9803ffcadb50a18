"""Runs `seatrial run` on each outage and on its twin, and scores what it concluded.

    python -m benchmarks.outages                 on the simulator
    python -m benchmarks.outages --lab           on the lab, which needs Linux and root
    python -m benchmarks.outages --lab one-zone  some cases only

Twins that are the same system are run once. With --keep, runs that --out already has are only scored.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.outages.cases import CASES, Case
from benchmarks.outages.score import false_alarms, shortfall
from seatrial.core.documents import digest


def run(case: Case, out: Path, flags: list[str], *, twin: bool, done: set[Path]) -> dict:
    folder = out / (f"twin-{digest(case.twin, case.config)}" if twin else case.name)
    if folder not in done:
        command = [
            sys.executable,
            "-m",
            "seatrial",
            "run",
            "--no-memory",
            case.write(folder / "app", twin=twin),
        ]
        with (folder / "log").open("w") as log:
            subprocess.run([*command, "--yes", "--out", folder / "run", *flags], stdout=log, stderr=log)
        done.add(folder)
    return json.loads((folder / "run/result.json").read_text())


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help=", ".join(case.name for case in CASES))
    parser.add_argument("--lab", action="store_true")
    parser.add_argument("--assume", choices=["plausible", "worst"], default="plausible")
    parser.add_argument("--keep", action="store_true")
    parser.add_argument("--out", type=Path, default=Path("seatrial-runs/outages"))
    given = parser.parse_args()
    if unknown := set(given.names) - {case.name for case in CASES}:
        parser.error(f"no such case: {', '.join(unknown)}")
    flags = ["--lab", "--no-pull"] if given.lab else ["--assume", given.assume]
    done = {file.parent.parent for file in given.out.glob("*/run/report.md") if given.keep}
    cases = [case for case in CASES if case.name in given.names or not given.names]
    missed, alarmed = set(), set()
    for case in cases:
        flawed, twin = (run(case, given.out, flags, twin=side, done=done) for side in (False, True))
        short, alarms = shortfall(case, flawed), false_alarms(twin)
        missed |= {case.outage} if short else set()
        alarmed |= {case.outage} if alarms else set()
        others = [f"{f['cause']} ({f['status']})" for f in flawed["findings"] if f["cause"] != case.cause]
        print(
            f"{case.outage:2} {case.name}: {short or ('advised' if case.advice else 'repaired')} "
            f"in {flawed['seconds']:.0f} s; patch {[r['kind'] for r in flawed['repairs']]}; also {others}; "
            f"twin {alarms or 'clear'} in {twin['seconds']:.0f} s",
            flush=True,
        )
    outages = {case.outage for case in cases}
    print(
        f"Right: {len(outages - missed)} of {len(outages)}. With a twin that was not clear: {len(alarmed)}."
    )
    return 1 if missed or alarmed else 0


if __name__ == "__main__":
    sys.exit(main())
