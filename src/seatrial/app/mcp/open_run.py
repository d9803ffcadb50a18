"""A run that has its findings, and stays open: its improvement phase carries out the coding agent's calls."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from seatrial.app.mcp import texts
from seatrial.app.mcp.adviser import PassiveAdviser
from seatrial.app.mcp.link import Link, Order
from seatrial.app.mcp.messages import Call, End, Reply
from seatrial.app.mcp.submission import NOT_SUBMITTED
from seatrial.core.concurrency import together
from seatrial.core.errors import InputError
from seatrial.cycle.evidence import add_evidence
from seatrial.cycle.runner import TrialRunner
from seatrial.investigation.toolbox import Toolbox

MOST_IDLE = 30 * 60
"""A client can stay connected for days, and a copy should not."""


class OpenRun(PassiveAdviser):
    def __init__(self, link: Link, tools: Callable[[TrialRunner], Toolbox], notes: Sequence[str]) -> None:
        self._link, self._tools, self._notes = link, tools, notes
        self.has_findings = False

    async def improve(self, runner: TrialRunner) -> None:
        record, toolbox = runner.record, self._tools(runner)
        record.notes += self._notes
        add_evidence(record, runner.folder)
        findings = await toolbox.call("list_findings", {})
        orders, self.has_findings = self._link.take_orders(), True
        try:
            self._link.reply(Reply("\n".join([*self._notes, findings, "", texts.AFTER_THE_FINDINGS])))
            await self._serve(toolbox, orders, record.notes)
        finally:
            self._link.ignore_orders()
        for finding in record.findings:
            if finding.status == "open" and not (finding.why_open or finding.contained or finding.accepted):
                finding.why_open = NOT_SUBMITTED
        # The file may have been edited meanwhile, and `prove` reads it.
        runner.folder.save_plan(runner.plan)
        if runner.components.alt_assumptions:
            # The simulator goes on to doubt the patch.
            targets = {repair.target for repair in record.repairs}
            await together(runner.adopt(target, record.repairs_of(target)) for target in sorted(targets))

    async def _serve(self, toolbox: Toolbox, orders: asyncio.Queue[Order], notes: list[str]) -> None:
        while True:
            try:
                async with asyncio.timeout(MOST_IDLE):
                    order = await orders.get()
            except TimeoutError:
                notes.append(f"The run ended after {MOST_IDLE // 60} minutes without a call.")
                return
            if isinstance(order, Call):
                order = await self._carry_out(toolbox, order, orders) or order
            if isinstance(order, End):
                return

    async def _carry_out(self, toolbox: Toolbox, call: Call, orders: asyncio.Queue[Order]) -> Order | None:
        """Gives the order that stopped the call, if one did."""
        work = asyncio.create_task(toolbox.call(call.tool, call.arguments))
        stop = asyncio.create_task(orders.get())
        try:
            await asyncio.wait([work, stop], return_when=asyncio.FIRST_COMPLETED)
        finally:
            stop.cancel()
            work.cancel()
            await asyncio.wait([work, stop])
        reply = Reply(f"`{call.tool}` was cancelled.")
        with suppress(asyncio.CancelledError):
            try:
                reply = Reply(work.result())
            except InputError as error:
                reply = Reply(str(error), is_error=True)
        self._link.reply(reply)
        return None if stop.cancelled() else stop.result()
