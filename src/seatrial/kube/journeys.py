"""A journey: the requests of one user, in order, and how to read back what they wrote."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, field_validator, model_validator

from seatrial.core.documents import near
from seatrial.core.plan import Frozen
from seatrial.kube.probes.scripts.journey import PLACEHOLDER, READING_METHODS
from seatrial.kube.system.fields import strings

LONGEST_JOURNEY = 20_000

_HeaderName = Annotated[str, Field(pattern=r"^[-A-Za-z0-9!#$%&'*+.^_`|~]+$")]
Headers = dict[_HeaderName, Annotated[str, Field(pattern=r"^[^\x00-\x1f]*$")]]
_Pointer = Annotated[str, Field(pattern=r"^(/.*)?$")]
_ValueName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
_Path = Annotated[str, Field(pattern=r"^/\S*$")]


class Step(Frozen):
    model_config = ConfigDict(serialize_by_alias=True)

    method: str = Field(default="GET", pattern=r"^[A-Z]+$")
    path: _Path
    headers: Headers | None = None
    # A field named `json` would hide a method of the base class.
    json_body: JsonValue = Field(default=None, alias="json")
    form: dict[str, str | int] | None = None
    body: str | None = None
    status: int | None = Field(default=None, ge=100, le=599)
    """By default, any under 400."""
    contains: str | None = Field(default=None, min_length=1)
    expect: dict[_Pointer, JsonValue] | None = None
    save: dict[_ValueName, _Pointer] | None = None
    """Values of the answer, for the steps that follow."""
    writes: bool | None = None
    """By default, the method says."""

    @property
    def is_write(self) -> bool:
        return self.method not in READING_METHODS if self.writes is None else self.writes

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if sum(one is not None for one in (self.json_body, self.form, self.body)) > 1:
            raise ValueError("a step takes only one of json, form and body")
        return self


class Verify(Frozen):
    path: _Path
    headers: Headers | None = None
    applied: dict[_Pointer, JsonValue] = Field(min_length=1)
    absent: dict[_Pointer, JsonValue] | None = Field(default=None, min_length=1)
    """A status of 404 or 410 always means absent."""
    within: float = Field(default=10, ge=1, le=600)
    """Seconds after recovery by which a write must show, as when it passes through a queue."""

    @model_validator(mode="after")
    def _can_tell_them_apart(self) -> Self:
        if self.absent and all(self.absent.get(key, ...) == value for key, value in self.applied.items()):
            raise ValueError("whatever is `absent` would also count as `applied`")
        return self


class Journey(Frozen):
    service: str
    port: int | None = None
    protocol: Literal["http", "https"] = "http"
    rate: float = Field(default=10, ge=5, le=100)
    """Runs a second."""
    headers: Headers | None = None
    """For every request."""
    steps: tuple[Step, ...] = Field(min_length=1, max_length=20)
    verify: Verify | None = None
    optional: tuple[str, ...] | None = None
    """The Services that it should work without."""

    @property
    def writes(self) -> int:
        return sum(step.is_write for step in self.steps)

    @property
    def may_change_something(self) -> bool:
        """Unlike `writes`, this counts a login."""
        return any(step.is_write or step.method not in READING_METHODS for step in self.steps)

    @property
    def variables(self) -> list[str]:
        """The environment variables that it needs."""
        texts = strings(self.model_dump(mode="json"))
        return sorted({name for text in texts for _, name, _ in PLACEHOLDER.findall(text) if name})

    @field_validator("steps")
    @classmethod
    def _keeps_the_id(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        if any("id" in (step.save or ()) for step in steps):
            raise ValueError("{id} is made for each run, so save the value under another name")
        return steps

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if len(json.dumps(self.model_dump(exclude_none=True))) > LONGEST_JOURNEY:
            raise ValueError(f"a journey may be {LONGEST_JOURNEY:,} characters long")
        known = ["id"]
        _refuse_unknown("headers", self.headers, known)
        for number, step in enumerate(self.steps, 1):
            _refuse_unknown(f"step {number}", step.model_dump(), known)
            known += step.save or ()
        if self.verify:
            _refuse_unknown("verify", self.verify.model_dump(), known)
            if not self.writes:
                raise ValueError("it has `verify`, and no step writes. Give that step `writes: true`")
            if not _names_in(self.verify.model_dump()):
                raise ValueError("`verify` must use {id} or a saved value, to tell one run from another")
        return self


def _names_in(value: Any) -> list[str]:
    return [name for text in strings(value) for *_, name in PLACEHOLDER.findall(text) if name]


def _refuse_unknown(where: str, value: Any, known: list[str]) -> None:
    for name in _names_in(value):
        if name not in known:
            raise ValueError(
                f"{where} uses {{{name}}}, which no earlier step saves{near(name, known)}. "
                f"For the text itself, write {{{{{name}}}}}"
            )
