"""Runs `seatrial check` on the lab, on each bug between programs and on its sound twin. It needs root.

python -m benchmarks.programs                   every check of programs, on every workload
python -m benchmarks.programs --quick           only the check that should find the bug, on every workload
python -m benchmarks.programs celery-early-ack  some cases only
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.programs.cases import CASES, Case

CHECKS = ",".join(dict.fromkeys(case.check for case in CASES))
CAUSES = {case.cause for case in CASES}


def run(case: Case, out: Path, *, twin: bool, quick: bool) -> dict:
    folder = out / f"{case.name}{'-twin' if twin else ''}"
    command = [sys.executable, "-m", "seatrial", "check", case.write(folder / "app", twin=twin)]
    command += ["--faults", case.check if quick else CHECKS]
    with (folder / "log").open("w") as log:
        flags = ["--lab", "--no-pull", "--build", "--yes", "--out", folder / "run"]
        subprocess.run([*command, *flags], stdout=log, stderr=log)
    return json.loads((folder / "run/result.json").read_text())


def found_in(record: dict) -> set[tuple[str, str]]:
    confirmed = (finding for finding in record["findings"] if finding["status"] == "open")
    return {(finding["subject"], finding["cause"]) for finding in confirmed if finding["cause"] in CAUSES}


def lab_is_up() -> bool:
    return b"is up" in subprocess.check_output([sys.executable, "-m", "seatrial", "lab", "status"])


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help=", ".join(case.name for case in CASES))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time, on a lab that is up")
    parser.add_argument("--out", type=Path, default=Path("seatrial-runs/programs"))
    given = parser.parse_args()
    if unknown := set(given.names) - {case.name for case in CASES}:
        parser.error(f"no such case: {', '.join(unknown)}")
    cases = [case for case in CASES if case.name in given.names or not given.names]
    if given.jobs > 1 and not lab_is_up():
        parser.error("--jobs needs one lab for all the runs: seatrial lab up")
    found = clear = 0
    pool = ThreadPoolExecutor(given.jobs)
    runs = [
        [pool.submit(run, c, given.out, twin=side, quick=given.quick) for side in (False, True)]
        for c in cases
    ]
    for case, sides in zip(cases, runs, strict=True):
        flawed, twin = (side.result() for side in sides)
        is_found = (case.subject, case.cause) in found_in(flawed)
        # A twin whose trials were inconclusive has no finding either, and has shown nothing.
        decisions = {said for name, said in twin["decisions"].items() if case.check in name.split()}
        is_clear = decisions == {"clear"} and all(cause != case.cause for _, cause in found_in(twin))
        found, clear = found + is_found, clear + is_clear
        print(
            f"{case.name}: {'found' if is_found else 'missed'} in {flawed['seconds']:.0f} s; "
            f"also {sorted(found_in(flawed) - {(case.subject, case.cause)})}; "
            f"twin {'clear' if is_clear else twin['decisions'] or twin['error']} in {twin['seconds']:.0f} s; "
            f"found in the twin {sorted(found_in(twin))}",
            flush=True,
        )
    print(f"Found: {found} of {len(cases)}. Twins that were clear: {clear}.")
    return 0 if found == clear == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
