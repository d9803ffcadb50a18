"""Says what the system is for, and screens the user's instructions."""

from seatrial.core.errors import InputError
from seatrial.core.record import Record
from seatrial.llm.loop import Answer, AnswerLoop, Inquiry, Role, data

ROLE = Role("survey", "survey")
LONGEST_SURVEY = 3000


class SurveyAnswer(Answer):
    summary: str = ""
    purpose: str = ""
    weaknesses: tuple[str, ...] = ()
    refusal: str = ""
    read: tuple[str, ...] = ()

    def said(self) -> str:
        weaknesses = f"Suspects: {'; '.join(self.weaknesses)}" if self.weaknesses else ""
        return " ".join(filter(None, (self.summary, self.purpose, weaknesses)))


async def survey(loop: AnswerLoop, record: Record, system_map: str, inquiry: Inquiry | None = None) -> str:
    """Returns the system's purpose. With tools, it returns all that the survey said."""

    async def accept(answer: SurveyAnswer) -> SurveyAnswer:
        if not answer.summary.strip() and not (answer.refusal and record.instructions):
            raise InputError("the summary is empty")
        return answer

    answer = await loop.ask(ROLE, "", data(system_map), SurveyAnswer, accept, inquiry)
    if answer and answer.refusal.strip() and record.instructions:
        raise InputError(f"--instructions: the model declined them: {answer.refusal}")
    if not answer:
        return ""
    return answer.said()[:LONGEST_SURVEY] if inquiry else answer.purpose[:300]
