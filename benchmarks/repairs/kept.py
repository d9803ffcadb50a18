"""A run's exchanges in one file that can be read, committed and replayed, with its patch beside it."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import yaml

from benchmarks.programs.project import BlockDumper, write_files
from benchmarks.repairs.score import Score
from benchmarks.repairs.transcript import shared_turns
from seatrial.core.record import Record
from seatrial.store.run_folder import RunFolder

KEPT = Path(__file__).parent / "exchanges"
LABEL = "Model-written: each reply is a language model's answer to the system prompt and the turns before it."
SHORTEST_ALIASED = 100


class _Dumper(BlockDumper):
    """Writes a long text once, and then an alias. Equal texts must be one object."""

    def ignore_aliases(self, data: object) -> bool:
        return not (isinstance(data, str) and len(data) >= SHORTEST_ALIASED)


def keep(run: Path, file: Path, score: Score, patch: str, hide: Callable[[str], str]) -> None:
    exchanges, texts, before = [], {}, []
    for saved in sorted(run.glob("exchanges/*.json"), key=lambda one: one.stat().st_mtime_ns):
        exchange = _with_texts(json.loads(saved.read_bytes()), lambda one: texts.setdefault(one, hide(one)))
        turns = exchange["turns"]
        same = shared_turns(turns, before)
        exchanges.append(
            {"key": exchange["key"], "turns_as_before": same} | exchange | {"turns": turns[same:]}
        )
        before = turns
    head = {"label": LABEL, "llm": RunFolder(run).record().llm, "score": asdict(score)}
    text = yaml.dump(
        head | {"exchanges": exchanges}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=160
    )
    write_files(file.parent, {file.name: text, f"{file.stem}.patch": hide(patch)})


def restore(file: Path, run: Path) -> Path:
    """Writes as much of a run folder as `--replay` reads."""
    kept = yaml.safe_load(file.read_bytes())
    record = Record(evidence="lab", command="run", source="", workloads=[], llm=kept["llm"])
    files, turns = {"result.json": record.model_dump_json()}, []
    for number, exchange in enumerate(kept["exchanges"]):
        turns = turns[: exchange.pop("turns_as_before")] + exchange["turns"]
        files[f"exchanges/{number:04}.json"] = json.dumps(exchange | {"turns": turns})
    return write_files(run, files)


def _with_texts(value: object, change: Callable[[str], str]) -> object:
    if isinstance(value, dict):
        return {key: _with_texts(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_texts(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
