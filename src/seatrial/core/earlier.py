"""Repairs that an earlier run rejected, in the form in which a planner is told of them."""

from collections.abc import Sequence

from pydantic import BaseModel

from seatrial.core.documents import digest
from seatrial.core.finding import Repair, keys_of

LONGEST_REASON = 300


class EarlierAttempt(BaseModel):
    """It has a digest in place of the edits, which may quote a secret."""

    target: str
    digest: str
    summary: str
    reason: str
    mended: list[str] = []


def proposed_in(repairs: Sequence[Repair]) -> Sequence[Repair]:
    """An adviser's proposal is tried on top of the rules' repairs, and is known again without them."""
    return [repair for repair in repairs if repair.proposed_by != "rules"] or repairs


def digest_of(repairs: Sequence[Repair]) -> str:
    return digest(keys_of(proposed_in(repairs)))


class AlreadyTried:
    """For one question to a planner, about one target."""

    def __init__(self, attempts: Sequence[EarlierAttempt], target: str) -> None:
        self._attempts = [attempt for attempt in attempts if attempt.target == target]
        self._not_yet_refused = {attempt.digest: attempt for attempt in self._attempts}

    def lines(self) -> list[str]:
        return [
            f"Tried in an earlier run: {one.summary}. Rejected then: {one.reason}"
            + (f" It mended: {'; '.join(one.mended)}." if one.mended else "")
            for one in self._attempts
        ]

    def objection(self, repairs: Sequence[Repair]) -> str:
        """Why not to try these repairs, or "".

        Each is refused only once. It may have failed by chance or for want of consent, and only a trial of
        this run may rule it out.
        """
        if earlier := self._not_yet_refused.pop(digest_of(repairs), None):
            return (
                f"an earlier run rejected exactly that, and the workload has not changed: {earlier.reason}. "
                "Propose something else, or the same again if it deserves another trial"
            )
        return ""
