"""A scripted model that proposes the twin's edits. It shows whether the proof accepts a right repair."""

import json
import re
from collections.abc import Iterator

import yaml

from benchmarks.llm.endpoint import Question
from benchmarks.llm.scripted import competent
from benchmarks.programs.cases import Case
from benchmarks.programs.twins import TWINS


class TwinModel:
    """The function that answers for an endpoint."""

    def __init__(self, case: Case) -> None:
        self._case, self._answered = case, set[str]()

    def __call__(self, question: Question) -> object:
        text = question.turns[0]
        if question.role == "hypothesis":
            return {"standard": [f"Deployment/{one.name}" for one in self._case.workloads]}
        if question.role == "experiment":
            return {"changes": []}
        if question.role != "improvement":
            return competent(question)
        target = re.search(r"Repair (\S+)\.", text)[1]
        if self._case.cause not in text or target in self._answered:
            return {"reasoning": "The twin has no other edit."}
        self._answered.add(target)
        return twin_proposal(self._case)


def twin_proposal(case: Case) -> dict:
    flawed, twin = case.files(twin=False), case.files(twin=True)
    said, edits, source_edits = {"summary": "As in the twin"}, [], []
    for edit in TWINS[case.name]:
        if not edit.file.startswith("k8s/"):
            source_edits.append(said | edit.model_dump())
            continue
        for old, new in zip(*(yaml.safe_load_all(one[edit.file]) for one in (flawed, twin)), strict=True):
            where = {"action": "set", "object": f"{old['kind']}/{old['metadata']['name']}"}
            edits += [said | where | change for change in _changes(old, new, "")]
    return {"edits": edits, "source_edits": source_edits}


def _changes(old: object, new: object, path: str) -> Iterator[dict]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new:
            yield from _changes(old.get(key), new[key], f"{path}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(*pair, f"{path}/{index}")
    elif old != new:
        yield {"path": path, "value": new if isinstance(new, str) else json.dumps(new)}
