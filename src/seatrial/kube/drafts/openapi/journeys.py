"""Chooses which operations become journeys, and joins those that belong together."""

import re
from dataclasses import dataclass

from seatrial.core.documents import pointer_to
from seatrial.kube.drafts.draft import Drafts
from seatrial.kube.drafts.openapi.document import FORM, PARAMETER, Document, Operation, is_json
from seatrial.kube.drafts.openapi.fields import (
    MARK,
    fields_of,
    first_of_list,
    free_texts,
    id_among,
    put,
    takes_mark,
)
from seatrial.kube.drafts.openapi.requests import Request, request_for
from seatrial.kube.drafts.placeholders import singular, snake_case, value_name
from seatrial.kube.drafts.targets import Targets, is_health_check
from seatrial.kube.references.reading import mapping, sequence
from seatrial.kube.system.fields import Body

MOST_OF_A_KIND = 4
_ITEM = re.compile(r"(.*)/\{([^{}]+)\}/?")


@dataclass
class _Candidate:
    name: str
    operations: list[Operation]
    journey: Body
    doubts: list[str]


def draft_from_openapi(body: Body, file: str, targets: Targets, found: Drafts) -> None:
    document, usable = Document(body, file), []
    for operation in document.operations():
        if why := _reason_to_leave_out(document, operation):
            found.leave_out(str(operation), why)
        else:
            usable.append(operation)
    for ref in dict.fromkeys(document.unread):
        found.leave_out(ref, "a $ref that is not in this file")
    used: set[Operation] = set()
    for candidates in _Drafter(document, targets, usable).kinds():
        fresh = [one for one in candidates if len(one.operations) > 1 or one.operations[0] not in used]
        # A copy has the best chance to answer what needs no guess, no login and no parent.
        fresh.sort(key=lambda one: (one.operations[0].path.count("{"), "${" in str(one.journey)))
        for candidate in fresh[:MOST_OF_A_KIND]:
            found.add(candidate.name, candidate.journey, candidate.doubts)
            used.update(candidate.operations)
    for operation in usable:
        if operation not in used:
            is_over = operation.method == "GET" or not PARAMETER.search(operation.path)
            over = f"over the limit of {MOST_OF_A_KIND} journeys of a kind"
            found.leave_out(str(operation), over if is_over else "changes what the journey did not create")


def _reason_to_leave_out(document: Document, operation: Operation) -> str:
    kind, _ = document.request_body(operation)
    produces = [*mapping(document.success(operation), "content"), *sequence(operation.fields, "produces")]
    if operation.method == "DELETE":
        return "deletes what the journey did not create"
    if operation.fields.get("deprecated"):
        return "deprecated"
    if operation.method in ("HEAD", "OPTIONS") or (
        operation.method == "GET" and not PARAMETER.search(operation.path) and is_health_check(operation.path)
    ):
        return "health checks"
    if re.search(r"(?i)(log|sign)[-_]?(out|off)", operation.thing):
        return "ends a session"
    if "text/event-stream" in produces or "101" in mapping(operation.fields, "responses"):
        return "streams"
    if kind and not is_json(kind) and not kind.startswith(FORM):
        return "the body is neither JSON nor a form"
    return ""


class _Drafter:
    def __init__(self, document: Document, targets: Targets, operations: list[Operation]) -> None:
        self._document, self._targets, self._operations = document, targets, operations

    def kinds(self) -> list[list[_Candidate]]:
        """Reads that should work, writes that are read back, lists with an item, and the other two."""
        at = {(one.method, one.path.rstrip("/")): one for one in self._operations}
        created, browsed = [], []
        for read in self._operations:
            if read.method == "GET" and (item := _ITEM.fullmatch(read.path)):
                if write := at.get(("POST", item[1])) or at.get(("PUT", read.path.rstrip("/"))):
                    created.append(self._create_then_read(write, read, item[2]))
                if listing := at.get(("GET", item[1])):
                    browsed.append(self._list_then_item(listing, read, item[2]))
        reads = [self._alone(one) for one in self._operations if one.method == "GET"]
        writes = [one for one in self._operations if one.method != "GET" and not PARAMETER.search(one.path)]
        return [
            [one for one in reads if not one.doubts],
            [one for one in created if one],
            [one for one in browsed if one],
            [self._alone(one) for one in writes],
            [one for one in reads if one.doubts],
        ]

    def _request(self, operation: Operation, known: dict[str, str] | None = None) -> Request:
        return request_for(self._document, self._targets, operation, known or {})

    def _alone(self, operation: Operation) -> _Candidate:
        request = self._request(operation)
        if re.search(r"(?i)(log|sign)[-_]?in", operation.thing) and operation.method == "GET":
            request.doubts.append("it is a login")
        name = f"{operation.method} {snake_case(operation.path) or 'home'}"
        return _Candidate(name, [operation], request.target.journey([request.step]), request.doubts)

    def _list_then_item(self, listing: Operation, read: Operation, parameter: str) -> _Candidate | None:
        if not (first := first_of_list(self._document, self._document.answer(listing))):
            return None
        if not (place := id_among(fields_of(self._document, first[1]), parameter, read.thing)):
            return None
        name = value_name(read.thing, place[-1])
        one, other = self._request(listing), self._request(read, {parameter: f"{{{name}}}"})
        steps = [one.step | {"save": {name: pointer_to(*first[0], *place)}}, other.step]
        doubts = [
            *one.doubts,
            *other.doubts,
            f"it fails if {listing.path} is empty, as it may be in a new copy",
        ]
        if one.target != other.target:
            return None
        return _Candidate(f"browse {read.thing}", [listing, read], one.target.journey(steps), doubts)

    def _create_then_read(self, write: Operation, read: Operation, parameter: str) -> _Candidate | None:
        document, thing = self._document, read.thing
        sent = fields_of(document, document.schema(document.request_body(write)[1].get("schema")))
        answered = fields_of(document, document.answer(write))
        shown = fields_of(document, document.answer(read))
        request = self._request(write, {parameter: "{id}"} if write.method == "PUT" else {})
        body = request.step.get("json", request.step.get("form"))
        chosen, returned = id_among(sent, parameter, thing), id_among(answered, parameter, thing)

        is_required = bool(chosen and isinstance(body, dict) and chosen[0] in body and len(chosen) == 1)
        may_choose = chosen and (is_required or not returned) and takes_mark(sent[chosen], chosen)
        if write.method == "PUT":
            key = "{id}"
            request.doubts.append("it takes PUT to create what is not there")
            if chosen and is_required:
                put(body, chosen, key)
        # An id that the journey chooses is the best: the write can be read even if its answer is lost.
        elif chosen and may_choose and put(body, chosen, "{id}"):
            key = "{id}"
        else:
            name = value_name(thing, returned[-1] if returned else parameter)
            request.step["save"], key = {name: pointer_to(*returned or ["id"])}, f"{{{name}}}"
            if not returned:
                request.doubts.append("it guesses that the answer has /id")
        marked = []
        for place in free_texts(sent):
            if place != chosen and put(body, place, MARK):
                marked.append(place)
                break

        # The answer may wrap what was sent, or the other way round.
        same = [p for mark in marked for p in shown if p[-len(mark) :] == mark or mark[-len(p) :] == p]
        if same:
            applied = {pointer_to(*same[0]): MARK}
        elif shown_id := id_among(shown, parameter, thing):
            applied = {pointer_to(*shown_id): key}
        else:
            applied = {pointer_to(*marked[0]): MARK} if marked else {"/id": key}
            request.doubts.append(f"it guesses that {read} shows {next(iter(applied))}")
        reading = self._request(read, {parameter: key})
        if reading.target != request.target:
            return None
        verify = {field: reading.step[field] for field in ("path", "headers") if field in reading.step}
        journey = request.target.journey([request.step], verify | {"applied": applied})
        return _Candidate(
            f"create {singular(thing)}", [write, read], journey, request.doubts + reading.doubts
        )
