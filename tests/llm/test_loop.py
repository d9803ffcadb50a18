import asyncio

from benchmarks.llm.endpoint import Calls
from seatrial.core.record import Record
from seatrial.investigation.toolbox import Arguments, Tool, Toolbox
from seatrial.llm.exchange_log import ExchangeLog
from seatrial.llm.loop import Answer, AnswerLoop, Inquiry, Role
from seatrial.llm.provider import Provider
from seatrial.store.run_folder import RunFolder


def test_one_roles_tool_does_not_hold_up_anothers_question(tmp_path, provider):
    provider(analysis=lambda question: {} if question.results else Calls(("wait", {})), summary={})
    record, folder = (
        Record(workloads=[], evidence="model", command="run", source=""),
        RunFolder(tmp_path / "run"),
    )
    folder.create()
    log = ExchangeLog(Provider("openai-chat:any", 60), record, folder, saved={}, max_cost=None, scrub=str)
    loop = AnswerLoop(log, record, str, print, max_steps=1)
    began, answered = asyncio.Event(), asyncio.Event()

    async def wait(_):
        began.set()
        await answered.wait()
        return "done"

    async def accept(_):
        answered.set()

    async def both():
        inquiry = Inquiry(Toolbox([Tool(name="wait", description="", arguments=Arguments, run=wait)], str))
        slow = asyncio.create_task(loop.ask(Role("analysis", "analysis"), "", "?", Answer, accept, inquiry))
        await began.wait()
        await loop.ask(Role("summary", "summary"), "", "?", Answer, accept)
        await slow

    asyncio.run(asyncio.wait_for(both(), 60))
    assert [step.taken_by for step in record.steps] == ["llm", "llm"]
