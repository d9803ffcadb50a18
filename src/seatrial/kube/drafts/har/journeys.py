"""Makes one journey of the recorded requests to each Service, in their order."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from seatrial.core.documents import pointer_to
from seatrial.kube.drafts.draft import Drafts
from seatrial.kube.drafts.har.carried import Carried, Source
from seatrial.kube.drafts.har.recording import Entry, own_hosts, read_entries, reason_to_leave_out
from seatrial.kube.drafts.har.secrets import Secrets, leaves, looks_random
from seatrial.kube.drafts.har.steps import StepWriter
from seatrial.kube.drafts.placeholders import names_a_secret
from seatrial.kube.drafts.targets import Target, Targets, is_health_check
from seatrial.kube.journeys import LONGEST_JOURNEY
from seatrial.kube.probes.scripts.request import TIMEOUT
from seatrial.kube.system.fields import Body

MOST_STEPS = 20
_LONGEST_REQUEST = 4000
_LOGIN = re.compile(r"(?i)(log|sign)[-_]?in|/(token|sessions?|auth\w*)/?$")
Placed = list[tuple[Entry, str]]
"""Requests, each with its path as the Service gets it."""


def draft_from_har(document: Body, file: Path, targets: Targets, found: Drafts) -> None:
    """What is left out is counted and not named, since a path may hold a secret."""
    recorded, usable = read_entries(document, str(file)), []
    for entry in recorded:
        if why := reason_to_leave_out(entry):
            found.leave_out("", why)
        else:
            usable.append(entry)
    if not usable:
        return
    secrets, by_target = Secrets(recorded), _by_target(usable, str(file), targets, found)
    for target, placed in by_target.items():
        if all(entry.method == "GET" and is_health_check(path) for entry, path in placed):
            found.leave_out("", "health checks")
            continue
        steps, verify, doubts = _steps(placed, secrets, found)
        if steps:
            name = file.stem if len(by_target) == 1 else f"{file.stem}-{target.service}"
            found.add(name, target.journey(steps, verify), doubts + target.doubts)


def _by_target(usable: list[Entry], file: str, targets: Targets, found: Drafts) -> dict[Target, Placed]:
    hosts = own_hosts(usable, targets)
    for entry in usable:
        if entry.authority not in hosts:
            found.leave_out(entry.host, "other hosts")
    own = [(entry, targets.routed(entry.host, entry.path)) for entry in usable if entry.authority in hosts]
    by_target: defaultdict[Target, Placed] = defaultdict(list)
    if any(routed and targets.chosen in (None, routed[0].service) for _, routed in own):
        for entry, routed in own:
            if not routed:
                found.leave_out("", "no route leads to a workload here")
            elif targets.chosen not in (None, routed[0].service):
                found.leave_out(routed[0].service, "other Services")
            else:
                by_target[replace(routed[0], host=routed[0].host or entry.authority)].append(
                    (entry, routed[1])
                )
        return by_target
    for entry, _ in own:
        target = targets.unrouted(file, entry.host.partition(".")[0], from_outside=True)
        by_target[replace(target, host=entry.authority)].append((entry, entry.path))
    return by_target


def _steps(placed: Placed, secrets: Secrets, found: Drafts) -> tuple[list[Body], Body | None, list[str]]:
    steps: list[Body] = []
    doubts: list[str] = []
    reads: dict[Source, Body] = {}
    carried, cookies, since_a_write = Carried(secrets), set[str](), set[tuple[str, str]]()
    for entry, path in placed:
        writer = StepWriter(entry, secrets, carried)
        last = writer.sources_in(path.rstrip("/"))[-1]
        created = last if last and last.was_created_in(path) else None
        if why := _reason_to_skip(entry, steps, created, since_a_write):
            found.leave_out("", why)
            continue
        step = writer.step(path)
        if entry.method == "GET":
            since_a_write.add((entry.path, entry.query))
            if created and (verify := _verify(step, entry, created, secrets)):
                reads[created] = verify
        else:
            since_a_write.clear()
            if _LOGIN.search(path):
                step["writes"] = False
            if created and entry.method == "DELETE":
                reads.pop(created, None)
        doubts += writer.doubts + _doubts_of(entry, cookies)
        cookies.update(entry.new_cookies)
        steps.append(step)
        carried.remember(step, entry)
    verify = next((one for source, one in reads.items() if source.step.get("writes") is not False), None)
    return steps, verify, doubts


def _reason_to_skip(
    entry: Entry, steps: list[Body], created: Source | None, seen: set[tuple[str, str]]
) -> str:
    if entry.method == "GET" and (entry.path, entry.query) in seen:
        return "repeats"
    if entry.method == "DELETE" and not created:
        return "deletes what the journey did not create"
    if "multipart" in entry.body_type or len(entry.body) + len(entry.query) > _LONGEST_REQUEST:
        return "uploads and very long requests"
    if len(steps) >= MOST_STEPS:
        return f"over the limit of {MOST_STEPS} steps"
    # Room is kept for one more request, and for `verify`.
    if len(json.dumps(steps)) > LONGEST_JOURNEY - 2 * _LONGEST_REQUEST:
        return "over the limit on a journey's length"
    return ""


def _doubts_of(entry: Entry, cookies: set[str]) -> list[str]:
    doubts = []
    older = {name: value for name, value in entry.cookies.items() if name not in cookies}
    if any(names_a_secret(name) or looks_random(value) for name, value in older.items()):
        doubts.append("it may need a login, since it was recorded with a cookie that no step sets")
    if entry.status is None:
        doubts.append("the recording has no answer to a request")
    if entry.waited > TIMEOUT:
        doubts.append(f"an answer took longer than the {TIMEOUT:g} s that a step may take")
    return doubts


def _verify(step: Body, entry: Entry, created: Source, secrets: Secrets) -> Body | None:
    """The recording reads what it made, so that request can read each run's write back."""
    for place, value in leaves(entry.answer):
        if (
            value == created.value
            and place[-1:] == created.place[-1:]
            and not any(map(secrets.is_key, place))
        ):
            request = {field: step[field] for field in ("path", "headers") if field in step}
            return request | {"applied": {pointer_to(*place): f"{{{created.name}}}"}}
    return None
