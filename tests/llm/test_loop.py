import asyncio
import json

import pytest

from benchmarks.llm.endpoint import Calls, Cut
from seatrial.core.record import Record
from seatrial.investigation.toolbox import Arguments, Tool, Toolbox
from seatrial.llm.exchange_log import ExchangeLog
from seatrial.llm.loop import Answer, AnswerLoop, Inquiry, Role
from seatrial.llm.provider import Provider
from seatrial.store.run_folder import RunFolder


def loop_for(llm, tmp_path):
    record, folder = (
        Record(workloads=[], evidence="model", command="run", source=""),
        RunFolder(tmp_path / "run"),
    )
    folder.create()
    log = ExchangeLog(Provider(llm, 60), record, folder, saved={}, max_cost=None, scrub=str)
    return AnswerLoop(log, record, str, print, max_steps=1), record


@pytest.mark.parametrize("llm", ["openai-chat:any", "openai:any", "anthropic:any", "google:any"])
def test_a_reply_that_was_cut_is_noticed_and_gets_more_room(tmp_path, provider, llm):
    endpoint = provider(summary=lambda question: {} if question.turns[1:] else Cut('{"text": "It is'))
    loop, record = loop_for(llm, tmp_path)
    asyncio.run(loop.ask(Role("summary", "summary"), "", "?", Answer, lambda _: asyncio.sleep(0)))
    assert record.steps[0].refusals == ["the reply was cut at the limit of 8000 tokens. Be shorter"]
    assert ["16000" in json.dumps(question.body) for question in endpoint.questions] == [False, True]


def test_one_roles_tool_does_not_hold_up_anothers_question(tmp_path, provider):
    provider(analysis=lambda question: {} if question.results else Calls(("wait", {})), summary={})
    loop, record = loop_for("openai-chat:any", tmp_path)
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
