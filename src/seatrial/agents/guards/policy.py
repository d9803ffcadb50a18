"""The policy file: which guards stand between the app and what it calls."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from seatrial.core.plan import Frozen


class _TargetedGuard(Frozen):
    target: str = Field(default="Provider/model", pattern=r"^(Provider/model|(Tool|Peer)/.+)$")


class Deadline(_TargetedGuard):
    guard: Literal["deadline"] = "deadline"
    seconds: float = Field(gt=0, le=86_400)
    """The wait for an answer. In a stream, it applies to each piece."""


class _RepeatingGuard(_TargetedGuard):
    idempotent: bool | None = None
    """Whether a second call has no further effect. If left out, each call is judged by what it shows."""

    @model_validator(mode="after")
    def _names_one_target(self) -> Self:
        if self.idempotent and self.target in ("Tool/*", "Peer/*"):
            raise ValueError(f"idempotent: true needs a target with a name, and not {self.target}")
        return self


class Retry(_RepeatingGuard):
    guard: Literal["retry"] = "retry"
    tries: int = Field(default=4, ge=1, le=20)
    wait: float = Field(default=0.1, ge=0, le=600)
    """Seconds before the second try. Each later wait is twice as long."""


class Validate(_RepeatingGuard):
    guard: Literal["validate"] = "validate"
    tries: int = Field(default=2, ge=1, le=20)
    fields: tuple[str, ...] = ()
    """The fields that a tool's result must have."""


class Fallback(Frozen):
    guard: Literal["fallback"] = "fallback"
    model: str = Field(min_length=1)


class Limits(Frozen):
    guard: Literal["limits"] = "limits"
    repeats: int | None = Field(default=None, ge=1)
    """How often one conversation may make the same tool call."""
    calls: int | None = Field(default=None, ge=1)
    tokens: int | None = Field(default=None, ge=1)


class Once(Frozen):
    guard: Literal["once"] = "once"
    target: str = Field(pattern=r"^(Tool|Peer)/.+$")
    seconds: float = Field(default=60, gt=0, le=86_400)
    """For how long after a call has ended an identical one counts as a repeat."""


class _AgentGuard(Frozen):
    prompt: str = ""
    """The guard applies only to agents whose system prompt has this text."""


class CrossCheck(_AgentGuard):
    guard: Literal["cross-check"] = "cross-check"
    effects: tuple[str, ...] = ()
    """Tools that the agent must have called before it says that it did."""
    trust_repeats: bool = False
    """Accepts an unsupported claim if the agent repeats it. A mistake that it repeats passes too."""


class InspectorGuard(_AgentGuard):
    guard: Literal["inspector"] = "inspector"
    model: str = Field(min_length=1)


Guard = Annotated[
    Deadline | Retry | Validate | Fallback | Limits | Once | CrossCheck | InspectorGuard,
    Field(discriminator="guard"),
]


class Policy(Frozen):
    format: Literal[1] = 1
    guards: tuple[Guard, ...] = ()
