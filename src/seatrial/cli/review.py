"""Questions for the user: consent, and with --interactive, each plan and repair."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

import click

from seatrial.cli import output
from seatrial.core.documents import parse
from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.finding import Repair
from seatrial.core.plan import Plan
from seatrial.cycle.folder import as_yaml, plan_text
from seatrial.cycle.patch import unified_diff
from seatrial.kube.manifests.read import load_yaml
from seatrial.kube.repairs.catalogue import repaired_tree
from seatrial.kube.repairs.limits import check_repairs
from seatrial.kube.scenarios import check_plan
from seatrial.kube.system import System
from seatrial.report import facts
from seatrial.report.progress import Progress
from seatrial.report.terminal import show_text

T = TypeVar("T")


class User:
    def __init__(self, system: System, progress: Progress, *, yes: bool) -> None:
        self._system, self._progress, self._yes = system, progress, yes
        self._one_question = asyncio.Lock()

    async def consent(self, question: str) -> bool:
        if self._yes or not sys.stdin.isatty():
            return self._yes
        return await self._ask(lambda: _choose(f"{facts.plain(question)} [y/N]") == "y")

    async def plan(self, plan: Plan) -> Plan | None:
        def read(text: str) -> Plan:
            edited = parse(Plan, load_yaml(text.encode(), "the plan"), "the plan")
            check_plan(edited)
            return edited

        return await self._ask(lambda: _review("plan", plan, plan_text, plan_text, read))

    async def repair(self, target: str, repairs: list[Repair]) -> list[Repair] | None:
        def show(some: list[Repair]) -> str:
            diff = unified_diff(self._system.tree, repaired_tree(self._system, some)).decode(errors="replace")
            return "".join(f"{target}: {facts.describe(r)}; costs {r.cost}\n" for r in some) + diff

        def write(some: list[Repair]) -> str:
            return as_yaml(
                [r.model_dump(include={"kind", "params", "summary", "cost", "unconfirmed"}) for r in some]
            )

        def read(text: str) -> list[Repair]:
            listed = load_yaml(text.encode(), "the repair")
            if not isinstance(listed, list) or not all(isinstance(one, dict) for one in listed):
                raise InputError("the repair: expected a list of steps")
            edited = [
                parse(Repair, one | {"target": target, "proposed_by": "user"}, "the repair") for one in listed
            ]
            check_repairs(self._system, target, edited)
            return edited

        return await self._ask(lambda: _review("repair", repairs, show, write, read))

    async def _ask(self, question: Callable[[], T]) -> T:
        """In a thread, since helper pods end if our heartbeat does; one that Ctrl-C need not wait for."""
        answer: Future[T] = Future()

        def ask() -> None:
            answer.set_running_or_notify_cancel()
            try:
                answer.set_result(question())
            except Exception as error:
                answer.set_exception(error)

        async with self._one_question:
            with self._progress.paused():
                threading.Thread(target=ask, daemon=True).start()
                return await asyncio.wrap_future(answer)


def _choose(question: str) -> str:
    """The first letter typed. Python cannot end while a thread waits on `sys.stdin`, so that is not used."""
    print(f"{question} ", end="", file=sys.stderr, flush=True)
    line = b""
    while not line.endswith(b"\n"):
        if not (more := os.read(sys.stdin.fileno(), 1)):
            raise SeatrialError("the question got no answer")
        line += more
    return line.decode(errors="replace").strip().lower()[:1]


def _review(
    what: str, offer: T, show: Callable[[T], str], write: Callable[[T], str], read: Callable[[str], T]
) -> T | None:
    console, draft = output.console(stderr=True), write(offer)
    show_text(console, show(offer))
    while (choice := _choose(f"[a]pprove, [e]dit or [r]eject this {what}:")) not in ("a", "r"):
        if choice != "e":
            continue
        try:
            # What was typed is kept for the next try, even if it is refused.
            draft = click.edit(draft, extension=".yaml", require_save=False) or draft
            offer = offer if draft == write(offer) else read(draft)
            show_text(console, show(offer))
        except (InputError, click.ClickException) as error:
            show_text(console, f"The {what} stands as it was: {error}")
    return offer if choice == "a" else None
