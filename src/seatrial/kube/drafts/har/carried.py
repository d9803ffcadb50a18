"""Finds the values that a request took from an earlier answer."""

import re
from collections import defaultdict
from dataclasses import dataclass

from seatrial.core.documents import free_name, pointer_to
from seatrial.kube.drafts.har.recording import Entry
from seatrial.kube.drafts.har.secrets import Place, Secrets, leaves, name_at, sent_values
from seatrial.kube.drafts.placeholders import names_a_secret, singular, snake_case, value_name
from seatrial.kube.system.fields import Body

_ID_NAME = re.compile(r"(^|_)(ids?|uuid|guid|slug|sku|ref|reference|number|handle|cursor)$")
_UNIQUE_LENGTH = 8
_NOT_A_THING = {"id", "api", "data", "uuid", ""}


def names_an_id(name: str) -> bool:
    return bool(_ID_NAME.search(snake_case(name)))


@dataclass(eq=False)
class Source:
    """A value in the answer to a step."""

    step: Body
    entry: Entry
    place: Place
    value: object
    name: str = ""
    """Set once a later step uses it."""

    @property
    def is_new(self) -> bool:
        """Whether it is the id of what this step made, and not of something that its answer mentions."""
        words = _words(*self.place)
        is_own = words <= _words(self.entry.path) | {"slug", "number", "result"}
        was_there = str(self.value) in self.entry.path.split("/")
        return self.entry.method == "POST" and is_own and not was_there and not self.is_in_a_list

    def was_created_in(self, path: str) -> bool:
        """`path` ends with the value. POST /orders makes /orders/7, and POST /orders/search does not."""
        collection, posted_to = path.rstrip("/").split("/")[-2], self.entry.path.rstrip("/").split("/")[-1]
        return self.is_new and (self.entry.status == 201 or singular(collection) == singular(posted_to))

    @property
    def is_in_a_list(self) -> bool:
        return any(key.isdecimal() for key in self.place)


class Carried:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._sources: defaultdict[str, list[Source]] = defaultdict(list)
        self._sent: set[tuple[str, str]] = set()
        self._names: set[str] = set()

    def remember(self, step: Body, entry: Entry) -> None:
        self._sent |= {(name_at(place), str(value)) for place, value in sent_values(entry)}
        for place, value in leaves(entry.answer):
            name = name_at(place)
            # An answer that repeats what was sent is not where the value came from.
            if (name, str(value)) in self._sent or value == "":
                continue
            if names_an_id(name) or names_a_secret(name) or _is_unique(str(value)):
                self._sources[str(value)].append(Source(step, entry, place, value))

    def source_of(self, value: str, name: str, *, in_path: bool = False) -> Source | None:
        """`name` is the field that the value is sent in, or the word before it in the path."""
        sources = [s for s in self._sources.get(value, ()) if not any(map(self._secrets.is_key, s.place))]
        if not _is_unique(value):
            # A small number is in many answers by chance, so the two places must be about the same thing.
            if not (in_path or names_an_id(name) or names_a_secret(name)):
                return None
            sources = [s for s in sources if _is_about(s, name)]
        return max(sources, key=lambda s: (s.is_new, bool(s.name), not s.is_in_a_list), default=None)

    def placeholder(self, source: Source) -> str:
        """Has the source's step save the value."""
        if not source.name:
            things = [part for part in source.entry.path.split("/") if part.isalpha()]
            things = [thing for thing in things if not self._secrets.are_in(thing)] or [""]
            name = value_name(things[-1], name_at(source.place))
            source.name = free_name(name, self._names, "_")
            self._names.add(source.name)
            source.step.setdefault("save", {})[source.name] = pointer_to(*source.place)
        return f"{{{source.name}}}"


def _is_unique(value: str) -> bool:
    is_a_date = re.match(r"\d{4}-\d\d-\d\d", value)
    return len(value) >= _UNIQUE_LENGTH and bool(re.search(r"\d", value)) and not is_a_date


def _is_about(source: Source, name: str) -> bool:
    own = _words(*source.place)
    if own <= {"slug", "number", "result", "item"}:
        own |= _words(source.entry.path)
    return bool(own & _words(name)) or name_at(source.place) == name or names_a_secret(name_at(source.place))


def _words(*texts: str) -> set[str]:
    words = (word for text in texts for word in snake_case(text).split("_") if not word.isdecimal())
    return set(map(singular, words)) - _NOT_A_THING
