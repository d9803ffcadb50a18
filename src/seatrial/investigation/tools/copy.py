"""The tools that need real programs: logs, events, requests and journeys."""

import json
from typing import Literal

from pydantic import Field, JsonValue

from seatrial.core.documents import near, parse
from seatrial.core.errors import InputError
from seatrial.investigation.context import KubeContext
from seatrial.investigation.journeys import FORM, ProposedJourney, checked_probe
from seatrial.investigation.toolbox import Arguments, Tool
from seatrial.investigation.tools.trials import numbered
from seatrial.kube.copy_access import CopyAccess
from seatrial.kube.journeys import Headers, Journey
from seatrial.kube.probes.choice import Probe

MOST_EVENTS = 60
LONGEST_ANSWER = 4000


class OfWorkload(Arguments):
    workload: str


class ReadLogs(OfWorkload):
    trial: int | None = None
    container: str = ""
    lines: int = Field(default=60, ge=1, le=500)


class SendRequest(Arguments):
    service: str
    port: int | None = None
    protocol: Literal["http", "https"] = "http"
    method: str = "GET"
    path: str = "/"
    headers: Headers | None = None
    json_body: JsonValue = Field(default=None, alias="json")
    body: str | None = None


class CopyTools:
    def __init__(self, context: KubeContext, copy: CopyAccess) -> None:
        self._context, self._copy = context, copy

    def tools(self) -> list[Tool]:
        return [
            Tool(
                name="read_logs",
                description="Gives the end of a workload's logs, with those of a container that crashed. "
                "With `trial`, gives them as they were at the end of that trial, if anything failed in it.",
                arguments=ReadLogs,
                run=self._logs,
                for_the_rest="Ask for fewer `lines`.",
            ),
            Tool(
                name="read_events",
                description="Gives Kubernetes' latest events about a workload and its pods.",
                arguments=OfWorkload,
                run=self._events,
            ),
            Tool(
                name="send_request",
                description="Sends one HTTP request to a Service of the healthy copy, and gives the status "
                "and body.",
                arguments=SendRequest,
                run=self._send,
                read_only=False,
            ),
            Tool(
                name="vet_journey",
                description=f"Runs a journey on the healthy copy, and says why it would be refused. {FORM}",
                arguments=ProposedJourney,
                run=self._vet,
                read_only=False,
            ),
        ]

    async def _logs(self, given: ReadLogs) -> str:
        workload = self._context.workload(given.workload)
        names = [container["name"] for container in workload.running_containers]
        if given.container not in ("", *names):
            raise InputError(
                f"{workload.subject} has no container {given.container}{near(given.container, names)}"
            )
        if given.trial is None:
            return (
                "\n".join(await self._copy.logs(workload.subject, given.container, given.lines))
                or "It has no pod."
            )
        if given.container not in ("", workload.main["name"]):
            raise InputError(f"a trial keeps only the log of the main container, {workload.main['name']}")
        trial = numbered(self._context.record, given.trial)
        kept = self._copy.kept_logs(self._context.folder.history(trial.number))
        if workload.subject not in kept:
            raise InputError(
                f"trial {trial.number} kept the logs of {', '.join(kept) or 'no workload'}. "
                "Its events have the lines that a finding quotes"
            )
        return "\n".join(last_of_each(kept[workload.subject], given.lines)) or "It had no pod."

    async def _events(self, given: OfWorkload) -> str:
        events = await self._copy.events(self._context.workload(given.workload).subject)
        return "\n".join(events[-MOST_EVENTS:]) or "There are no events."

    async def _send(self, given: SendRequest) -> str:
        # As a journey of one step, it meets the same limits and needs the same consent.
        where = {
            "port": given.port,
            "protocol": given.protocol,
            "service": given.service.removeprefix("Service/"),
        }
        step = given.model_dump(exclude=set(where), by_alias=True, exclude_none=True)
        checked = await checked_probe(
            self._context, parse(Journey, where | {"steps": [step]}, "send_request")
        )
        assert checked.journey
        request = step | {"type": given.protocol, "target": checked.target, "port": checked.journey.port}
        if "json" in request:
            request["body"] = json.dumps(request.pop("json"))
            request["headers"] = {"content-type": "application/json"} | (given.headers or {})
        answer = await self._copy.send(parse(Probe, request, "send_request"))
        if len(answer) > LONGEST_ANSWER:
            return f"{answer[:LONGEST_ANSWER]}\n[Only the first {LONGEST_ANSWER:,} characters are shown.]"
        return answer or "No HTTP answer came within 5 s, or the connection was refused or closed."

    async def _vet(self, given: ProposedJourney) -> str:
        await self._copy.vet_journey(
            f"journey {given.name}", await checked_probe(self._context, given.plain())
        )
        if given.verify:
            return "It passes on the healthy copy, and `verify` finds its writes."
        return "It passes on the healthy copy. It has no `verify`, so no write would be checked."


def last_of_each(log: list[str], lines: int) -> list[str]:
    """The last lines under each heading. Repeats are left out, since a program logs one error often."""
    sections: list[list[str]] = []
    for line in log:
        if line.startswith("# ") or not sections:
            sections.append([])
        sections[-1].append(line)
    return [
        line for heading, *rest in sections for line in (heading, *[*dict.fromkeys(rest[::-1])][:lines][::-1])
    ]
