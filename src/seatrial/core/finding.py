"""Why a system broke, and what mends it."""

import json
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from seatrial.core.plan import Frozen


class Cause(Frozen):
    id: str
    text: str
    advice: str


class Repair(Frozen):
    kind: str
    target: str
    params: dict[str, JsonValue] = Field(default_factory=dict)
    summary: str
    cost: str
    unconfirmed: bool = False
    """It depends on how the real program behaves, and was tried on a substitute."""

    @property
    def key(self) -> str:
        return f"{self.target} {self.kind} {json.dumps(self.params, sort_keys=True)}"


def variant_of(repairs: Iterable[Repair]) -> list[str]:
    """Names the system that carries exactly these repairs."""
    return sorted(repair.key for repair in repairs)


class Finding(BaseModel):
    subject: str
    cause: str
    status: Literal["fixed", "open", "suspected"]
    explanation: str
    advice: str
    scenarios: list[str] = []
    """The scenarios that showed it. None did if it was only read from the system's description."""
    why_open: str = ""

    @classmethod
    def suspect(cls, subject: str, cause: Cause) -> "Finding":
        return cls(
            subject=subject, cause=cause.id, status="suspected", explanation=cause.text, advice=cause.advice
        )


class Attempt(BaseModel):
    """A set of repairs to one target that was given up."""

    repairs: list[Repair]
    reason: str
