"""Times one saved plan of each framework example on an earlier commit and on this checkout.

Usage: python -m benchmarks.agents.speed [COMMIT]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.agents.harness import table

ROOT = Path(__file__).parents[2]
EXAMPLES = ("library", "travel")
RELEASED = "b93ef5c"


def timed(source: Path, verb: str, example: str, *flags: object) -> tuple[float, dict]:
    """Both versions run this checkout's example, with the same packages."""
    unset = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
    env = {name: value for name, value in os.environ.items() if name not in unset} | {
        "PYTHONPATH": str(source)
    }
    command = [
        sys.executable,
        "-m",
        "seatrial",
        verb,
        ROOT / "examples" / example,
        "--json",
        "--yes",
        *flags,
    ]
    began = time.monotonic()
    done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(done.stderr)
    return time.monotonic() - began, json.loads(done.stdout)


def found(record: dict) -> set[tuple[str, str]]:
    return {(one["subject"], one["cause"]) for one in record["findings"] if one["status"] != "suspected"}


def main(commit: str = RELEASED) -> None:
    rows = []
    with TemporaryDirectory() as name:
        scratch = Path(name)
        earlier, now = scratch / "src", ROOT / "src"
        archive = subprocess.run(["git", "archive", commit, "src"], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-x"], cwd=scratch, input=archive.stdout, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", earlier, now], check=True)
        for example in EXAMPLES:
            plan = scratch / f"{example}.yaml"
            plan.write_text(json.dumps(timed(earlier, "check", example, "--dry-run")[1]["plan"]))
            runs = [
                timed(earlier, "check", example, "--plan", plan, "--out", scratch / f"{example}-before"),
                timed(now, "check", example, "--plan", plan, "--out", scratch / f"{example}-now"),
                timed(now, "run", example, "--no-memory", "--out", scratch / f"{example}-default"),
            ]
            (before, old), (after, new), _ = runs
            cells = [f"{seconds:.0f} s, {len(record['trials'])} trials" for seconds, record in runs]
            same = f"{len(found(old) & found(new))} of {len(found(old))}"
            rows.append([example, *cells[:2], f"{before / after:.1f}", same, cells[2]])
    print(table(["Example", f"At {commit}", "Now", "Times sooner", "Findings kept", "Default run"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
