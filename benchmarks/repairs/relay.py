"""Hands a run's requests to whoever answers in the model's place, through files in a spool folder."""

import json
import shutil
import threading
from collections.abc import Callable, Collection
from pathlib import Path

from benchmarks.llm.endpoint import Failure, Question
from benchmarks.repairs import answer
from benchmarks.repairs.transcript import opening_of, rendered


def open_spool(spool: Path, names: Collection[str]) -> None:
    """Whoever answers can start waiting at once, even for a run whose turn has not come."""
    for name in names:
        shutil.rmtree(spool / name, ignore_errors=True)
        (spool / name).mkdir(parents=True)
    shutil.copyfile(answer.__file__, spool / "answer")
    (spool / "answer").chmod(0o755)


def mark_over(folder: Path) -> None:
    (folder / answer.OVER).touch()


class Relay:
    """The function that answers for an endpoint."""

    def __init__(self, folder: Path, hide: Callable[[str], str], withheld: Collection[str]) -> None:
        """`hide` takes paths out of a text. A request that has one of the `withheld` words is refused."""
        self._folder, self._hide, self._withheld = folder, hide, withheld
        self._conversations: dict[str, dict] = {}
        self._last: dict | None = None
        self._count = 0
        self._lock, self._closed = threading.Lock(), threading.Event()

    def __call__(self, question: Question) -> object:
        if word := next((one for one in self._withheld if one in json.dumps(question.body)), None):
            return Failure(401, f"the request names {word}, which the model must not see")
        reply = self._posted(question.body)
        while not reply.exists():
            if self._closed.wait(0.1):
                return Failure(400, "the run is over")
        return reply.read_text(encoding="utf-8")

    def close(self) -> None:
        self._closed.set()

    def _posted(self, body: dict) -> Path:
        """Returns the file that will hold the reply."""
        with self._lock:
            # An SDK that has waited for ten minutes sends its request again.
            if body != self._last:
                self._count, self._last = self._count + 1, body
                opening = opening_of(body)
                earlier = None if opening == body["messages"] else self._conversations.get(repr(opening))
                self._conversations[repr(opening)] = body
                answer.write_at_once(self._file("whole"), self._hide(rendered(body)))
                answer.write_at_once(self._file("request"), self._hide(rendered(body, earlier)))
            return self._file("reply")

    def _file(self, suffix: str) -> Path:
        return self._folder / f"{self._count:04}.{suffix}"
