"""Runs `seatrial run` on the lab, on each bug between programs, and counts the proven repairs. It needs root.

python -m benchmarks.repairs --out DIR                         the rules alone
python -m benchmarks.repairs --out DIR --llm PROVIDER:MODEL    it spends your money: give --max-cost
python -m benchmarks.repairs --out DIR --relay SPOOL           each request waits for SPOOL/answer
python -m benchmarks.repairs --out DIR --replay                the kept exchanges, with no model
python -m benchmarks.repairs --out DIR --twins                 a script proposes each twin's edits

With the same DIR, a case that has finished is only reported, and one that was interrupted carries on.
"""

import argparse
import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from tokenizers import Tokenizer

from benchmarks.llm.endpoint import serve
from benchmarks.programs.__main__ import lab_is_up
from benchmarks.programs.cases import CASES
from benchmarks.programs.project import write_files
from benchmarks.repairs import kept
from benchmarks.repairs.relay import Relay, mark_over, open_spool
from benchmarks.repairs.runs import CaseRun, neutral_names
from benchmarks.repairs.score import table
from benchmarks.repairs.twin_model import TwinModel
from seatrial.kube.scaling.source_folders import repository_of


def arguments() -> argparse.ArgumentParser:
    def folder(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, way = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("names", nargs="*", help=f"such as p07, or: {', '.join(case.name for case in CASES)}")
    add("--out", type=folder, required=True, metavar="DIR", help="outside any Git repository")
    way("--llm", metavar="PROVIDER:MODEL")
    way("--relay", type=folder, metavar="SPOOL", help="outside any Git repository, and apart from --out")
    way("--replay", type=folder, nargs="?", const=kept.KEPT, metavar="KEPT")
    way("--twins", action="store_true", help="to see whether the proof accepts right repairs")
    add("--max-cost", metavar="USD", help="for each case")
    add("--keep", type=folder, nargs="?", const=kept.KEPT, metavar="KEPT", help="save the exchanges")
    add("--again", action="store_true", help="set these cases' earlier runs aside, and start anew")
    add("--report", action="store_true", help="run nothing, and show how far each case has come")
    add("--jobs", type=int, default=1, help="runs at a time, on a lab that is up")
    add("--seed", type=int, default=0, help="decides the cases' order and their neutral names")
    add("--tokenizer", default="openai-community/gpt2", help="for --relay and --twins, from Hugging Face")
    return parser


def chosen_runs(given: argparse.Namespace) -> list[CaseRun]:
    """Raises ValueError for arguments that do not fit together."""
    runs = [CaseRun(case, given.out / name) for name, case in neutral_names(given.seed).items()]
    if unknown := set(given.names) - {name for run in runs for name in (run.name, run.case.name)}:
        raise ValueError(f"no such case: {', '.join(sorted(unknown))}")
    runs = [run for run in runs if {run.name, run.case.name} & set(given.names) or not given.names]
    for folder in filter(None, (given.out, given.relay)):
        # Seatrial reads the repository around a project, and this one holds the twins.
        if (repository_of(folder) / ".git").exists():
            raise ValueError(f"{folder} is in a Git repository, whose files the model could come to see")
    if given.relay and (given.relay.is_relative_to(given.out) or given.out.is_relative_to(given.relay)):
        raise ValueError("--out names the cases, so neither it nor the spool may lie in the other")
    if given.keep and not (given.llm or given.relay):
        raise ValueError("--keep needs --llm or --relay")
    if given.replay and (missing := [r.case.name for r in runs if not _kept_file(given.replay, r).exists()]):
        raise ValueError(f"{given.replay} has no exchanges for {', '.join(missing)}")
    if given.jobs < 1 or (given.jobs > 1 and not lab_is_up()):
        raise ValueError("--jobs must be 1, or more with one lab for all the runs: seatrial lab up")
    return runs


def claim_folder(given: argparse.Namespace) -> None:
    """Runs that were made in different ways must not end up in one table."""
    way = given.llm or next((name for name in ("relay", "replay", "twins") if getattr(given, name)), "rules")
    now, file = {"way": way, "seed": given.seed}, given.out / "benchmark.json"
    if file.exists() and (then := json.loads(file.read_bytes())) != now:
        raise ValueError(f"{given.out} holds runs of {then['way']}, with seed {then['seed']}")
    write_files(given.out, {file.name: json.dumps(now)})


def _kept_file(folder: Path, run: CaseRun) -> Path:
    return folder / f"{run.case.name}.yaml"


@cache
def _token_counter(name: str) -> Callable[[str], int]:
    tokenizer = Tokenizer.from_pretrained(name).compile()
    return lambda text: len(tokenizer.encode(text).ids)


def execute(given: argparse.Namespace, run: CaseRun) -> None:
    if given.relay:
        relay = Relay(given.relay / run.name, run.hide_paths, [case.name for case in CASES])
        with serve(relay, _token_counter(given.tokenizer)) as endpoint, closing(relay):
            run.execute(["--llm", "openai-chat:relay"], endpoint.environment)
        mark_over(given.relay / run.name)
    elif given.twins:
        with serve(TwinModel(run.case), _token_counter(given.tokenizer)) as endpoint:
            run.execute(["--llm", "openai-chat:scripted"], endpoint.environment)
    elif given.replay:
        # A replay cannot be resumed.
        run.set_aside()
        run.execute(["--replay", str(kept.restore(_kept_file(given.replay, run), run.folder / "kept"))], {})
    else:
        limit = ["--max-cost", given.max_cost] if given.max_cost else []
        run.execute(["--llm", given.llm, *limit] if given.llm else [], {})
    score = run.score()
    outcome = "proven" if score.proven_by else "found" if score.found else "missed"
    print(f"{run.name} {run.case.name}: {score.problem or outcome}", file=sys.stderr, flush=True)


def execute_all(given: argparse.Namespace, runs: list[CaseRun]) -> None:
    if given.again:
        for run in runs:
            run.set_aside()
    unfinished = [run for run in runs if not run.is_done]
    if given.relay:
        _token_counter(given.tokenizer)
        open_spool(given.relay, [run.name for run in unfinished])
    print(f"In this order: {' '.join(run.name for run in unfinished) or 'none'}", file=sys.stderr, flush=True)
    pool = ThreadPoolExecutor(given.jobs)
    try:
        list(pool.map(partial(execute, given), unfinished))
    finally:
        pool.shutdown(cancel_futures=True)
        for run in unfinished if given.relay else ():
            mark_over(given.relay / run.name)


def main() -> int:
    parser = arguments()
    given = parser.parse_args()
    try:
        runs = chosen_runs(given)
        claim_folder(given)
    except ValueError as error:
        parser.error(str(error))
    if not given.report:
        execute_all(given, runs)
    for run in (run for run in runs if run.is_done):
        write_files(given.out / "patches", {f"{run.case.name}.patch": run.patch})
        if given.keep:
            kept.keep(run.run_folder, _kept_file(given.keep, run), run.score(), run.patch, run.hide_paths)
    print(table({f"{run.name} {run.case.name}": run.score() for run in runs}))
    print(f"The patches are in {given.out / 'patches'}.")
    return 0 if all(run.is_done for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
