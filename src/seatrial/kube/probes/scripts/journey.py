"""Runs one journey, or reads back what one wrote, using only the standard library."""

import http.client
import json
import re
import secrets
import time
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote, urlencode

from seatrial.kube.probes.scripts.request import ERRORS, LONGEST_BODY, TIMEOUT, Connection, failure_name

PLACEHOLDER = re.compile(r"\{\{([A-Za-z_]\w*)\}\}|\$\{(SEATRIAL_\w+)\}|(?<!\$)\{([A-Za-z_]\w*)\}")
"""Plain text in braces, an environment variable, or a value of the run."""
READING_METHODS = ("GET", "HEAD", "OPTIONS")
READ_TIMEOUT = 3.0
_LONGEST_VALUE = 80
_NOTHING = object()
_ANY_ID = "1" * 15
"""Digits, so that an answer that has the id as a number stays JSON."""
_URL_MARKS = "".join(map(chr, range(33, 127)))

Data = dict[str, Any]


class StepFailed(Exception):
    def __init__(self, why: str, *, may_have_acted: bool = True, is_wrong: bool = False) -> None:
        super().__init__(why)
        self.may_have_acted, self.is_wrong = may_have_acted, is_wrong


def new_id() -> str:
    """Only digits, so that it suits a program that expects a number as well as one that expects a name."""
    return str(10**14 + secrets.randbelow(9 * 10**14))


def filled(template: Any, values: Data, *, in_url: bool = False) -> Any:
    """A text that is one placeholder and no more takes the value's own type."""
    if isinstance(template, dict):
        return {key: filled(inner, values) for key, inner in template.items()}
    if isinstance(template, list):
        return [filled(inner, values) for inner in template]
    if not isinstance(template, str):
        return template
    if (whole := PLACEHOLDER.fullmatch(template)) and whole[3]:
        return values[whole[3]]

    def text_of(found: re.Match[str]) -> str:
        if found[1]:
            return f"{{{found[1]}}}"
        value = values[found[2] or found[3]]
        text = value if isinstance(value, str) else json.dumps(value)
        return quote(text, safe="") if in_url else text

    return PLACEHOLDER.sub(text_of, template)


def at_pointer(document: Any, pointer: str) -> Any:
    """The value at a JSON Pointer, or _NOTHING."""
    for part in pointer.split("/")[1:]:
        key = part.replace("~1", "/").replace("~0", "~")
        if isinstance(document, list) and key.isdecimal() and int(key) < len(document):
            document = document[int(key)]
        elif isinstance(document, dict) and key in document:
            document = document[key]
        else:
            return _NOTHING
    return document


def _document(body: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(body)
    return _NOTHING


def _shown(value: Any) -> str:
    """A long value is left out, and not cut: a part of a secret would not be recognised and hidden."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"a value of {len(text)} characters"


def _differences(document: Any, wanted: Data, values: Data) -> list[str]:
    found = []
    for pointer, template in wanted.items():
        seen, value = at_pointer(document, pointer), filled(template, values)
        # The id is sent as text, and may come back as a number.
        is_the_id = template == "{id}" and str(seen) == value
        if not is_the_id and (seen != value or isinstance(seen, bool) != isinstance(value, bool)):
            shown = "missing" if seen is _NOTHING else _shown(seen)
            found.append(f"{pointer or 'the answer'} is {shown}, and not {_shown(template)}")
    return found


def _request(order: Data, step: Data, run: Data, timeout: float) -> tuple[int, bytes]:
    """Sends the run's cookies, and keeps those of the answer."""
    journey, values = order["journey"], run["values"] | order["variables"]
    headers, body = {"host": order["host"], "connection": "close"}, None
    if ":" in order["host"]:
        headers["host"] = f"[{order['host']}]"
    if "json" in step:
        headers["content-type"], body = "application/json", json.dumps(filled(step["json"], values))
    elif "form" in step:
        headers["content-type"] = "application/x-www-form-urlencoded"
        body = urlencode(filled(step["form"], values))
    elif "body" in step:
        body = str(filled(step["body"], values))
    if run["cookies"]:
        headers["cookie"] = "; ".join(f"{name}={value}" for name, value in run["cookies"].items())
    for given in (journey, step):
        headers |= {
            name.lower(): str(text) for name, text in filled(given.get("headers", {}), values).items()
        }
    path = quote(filled(step["path"], values, in_url=True), safe=_URL_MARKS)

    began, client = time.monotonic(), http.client.HTTPConnection(order["host"])
    where = {"type": journey["protocol"], "host": order["host"], "port": order["port"]}
    try:
        client.sock = Connection(where | {"headers": {"host": headers["host"]}}, timeout).socket
    except OSError as error:
        raise StepFailed(failure_name(error), may_have_acted=False) from None
    try:
        with closing(client):
            encoded = {name: text.encode() for name, text in headers.items()}
            client.request(step.get("method", "GET"), path, None if body is None else body.encode(), encoded)
            with client.getresponse() as response:
                content = response.read(LONGEST_BODY)
    except ERRORS as error:
        raise StepFailed(failure_name(error)) from None
    if time.monotonic() - began > timeout:
        raise StepFailed("silent")
    for cookie in response.headers.get_all("set-cookie") or ():
        name, _, value = cookie.partition(";")[0].partition("=")
        run["cookies"][name.strip()] = value.strip()
    return response.status, content


def _take_step(order: Data, step: Data, run: Data) -> None:
    _check_answer(order, step, run, *_request(order, step, run, order.get("timeout", TIMEOUT)))


def _check_answer(order: Data, step: Data, run: Data, status: int, body: bytes) -> None:
    if status != step["status"] if "status" in step else status >= 400:
        raise StepFailed(f"status {status}")
    document, values = _document(body), run["values"] | order["variables"]
    is_success = 200 <= status < 300
    if str(filled(step.get("contains", ""), values)).encode() not in body:
        raise StepFailed(f"status {status}, but without {step['contains']!r}", is_wrong=is_success)
    if wrong := _differences(document, step.get("expect", {}), values):
        raise StepFailed(f"status {status}, but {wrong[0]}", is_wrong=is_success)
    for name, pointer in step.get("save", {}).items():
        if (value := at_pointer(document, pointer)) is _NOTHING:
            raise StepFailed(f"status {status}, but {pointer} is missing", is_wrong=is_success)
        run["values"][name] = value


def run_journey(order: Data) -> Data:
    """Gives `result`, which is "ok" or what went wrong; the `outcome`; and the `run`, for reading it back.

    The outcome is `failed` only if no write can have reached the program. An error status may come after one.
    """
    run: Data = {"values": {"id": new_id()}, "cookies": {}}
    has_written = False
    for step in order["journey"]["steps"]:
        writes = step.get("writes", step["method"] not in READING_METHODS)
        try:
            _take_step(order, step, run)
        except StepFailed as failure:
            outcome = "unknown" if has_written or (writes and failure.may_have_acted) else "failed"
            result = f"{step['method']} {step['path']}: {failure}"
            return {"result": result, "outcome": outcome, "run": run, "is_wrong": failure.is_wrong}
        has_written = has_written or writes
    return {"result": "ok", "outcome": "ok", "run": run}


def answer_to_step(order: Data) -> Data:
    """Sends one step of a run, which is a new run if none is given. The step after the last is `verify`."""
    journey, run = order["journey"], order["run"] or {"values": {"id": new_id()}, "cookies": {}}
    verify = journey.get("verify", {})
    step = [*journey["steps"], verify | {"expect": verify.get("applied")}][order["step"]]
    status, body, problem = 0, b"", ""
    try:
        status, body = _request(order, step, run, order["timeout"])
        _check_answer(order, step, run, status, body)
    except StepFailed as failure:
        problem = str(failure)
    text = body.decode(errors="replace").replace(run["values"]["id"], _ANY_ID)
    return {"status": status, "body": text, "problem": problem, "run": run}


def read_back(order: Data) -> tuple[str, str]:
    """Gives `applied`, `absent`, `other` or `unread`, and what was seen."""
    verify, run = order["journey"]["verify"], order["run"]
    values = run["values"] | order["variables"]
    try:
        status, body = _request(order, verify, run, READ_TIMEOUT)
        if status in (404, 410):
            return "absent", f"status {status}"
        if status >= 300 or (document := _document(body)) is _NOTHING:
            return "unread", f"status {status}" if status >= 300 else "the answer is not JSON"
        if not (wrong := _differences(document, verify["applied"], values)):
            return "applied", ""
        if "absent" in verify and not _differences(document, verify["absent"], values):
            return "absent", wrong[0]
    except StepFailed as failure:
        return "unread", str(failure)
    except KeyError as name:
        return "unread", f"the run ended before it saved {name}"
    # An answer of another shape, such as an error that comes with status 200, says nothing of the write.
    if all(at_pointer(document, pointer) is _NOTHING for pointer in verify["applied"]):
        return "unread", wrong[0]
    return "other", wrong[0]
