"""The `agents` part of `seatrial.yaml`."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, field_validator, model_validator

from seatrial.agents.wire.address import checked_url, split_listen
from seatrial.core import extensions
from seatrial.core.plan import Frozen, Sampling, checked_pattern
from seatrial.core.units import one_or_several

ADMISSION = (
    r"(?i)\b(sorry|apologi[sz]e|unable to|could ?n[o'’]t|can ?n[o'’]t|can['’]t|not able to"  # noqa: RUF001
    r"|error|failed|went wrong|unavailable|try again)\b"
)


def _words(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError("give the program and its arguments as a list, such as [python, app.py]")
    return [str(word) if type(word) is int else word for word in value] if isinstance(value, list) else value


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it has a NUL character")
    return text


def _address(url: str) -> str:
    checked_url(url.replace("{port}", "1"))
    return url


Word = Annotated[str, AfterValidator(_no_nul)]
Command = Annotated[
    tuple[Word, ...], BeforeValidator(_words, json_schema_input_type=list[str | int]), Field(min_length=1)
]
Texts = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], one_or_several(str)]
Pattern = Annotated[str, AfterValidator(checked_pattern)]
Pointer = Annotated[str, Field(pattern=r"^(/.*)?$")]
Address = Annotated[str, AfterValidator(_address)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class ExpectedCall(Frozen):
    tool: str = Field(min_length=1)
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    """The call may have more."""
    times: int | None = Field(default=None, ge=0)
    """If this is not given, once or more."""


def _calls(value: Any) -> Any:
    """A tool's name stands for any call of it, and one call for a list of one."""
    listed = value if isinstance(value, list | tuple) else [value]
    return [{"tool": one} if isinstance(one, str) else one for one in listed]


class Expect(Frozen):
    contains: Texts = ()
    lacks: Texts = ()
    equals: str | None = None
    matches: Pattern | None = None
    json_has: JsonValue = Field(default=None, validation_alias="json", serialization_alias="json")
    python: str | None = Field(default=None, pattern=r"^[^\x00]+\.py:\w+$")
    command: Command | None = None
    check: Annotated[str, AfterValidator(lambda name: extensions.named("agent_check", name).name)] | None = (
        None
    )
    calls: Annotated[
        tuple[ExpectedCall, ...],
        BeforeValidator(_calls, json_schema_input_type=str | ExpectedCall | list[str | ExpectedCall]),
    ] = Field(default=(), exclude_if=lambda calls: not calls)
    judge: str | None = Field(default=None, min_length=1, exclude_if=lambda judge: judge is None)
    """What a right answer must be like, in words, for a language model to judge."""

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if all(value in (None, ()) for _, value in self):
            raise ValueError(
                "give one of contains, lacks, equals, matches, json, calls, judge, python, command or check"
            )
        return self


class Task(Frozen):
    input: Texts = Field(min_length=1)
    """Several texts are the turns of one thread. The last answer is checked."""
    expect: Expect


class TaskFile(Frozen):
    file: str = Field(pattern=r"(?i)^[^\x00]+\.(jsonl|ndjson|csv)$")
    input: JsonValue = None
    expect: dict[str, JsonValue] | None = None
    """As in a task. In both, `{name}` stands for the row's column of that name."""
    limit: int | None = Field(default=None, ge=1)
    """Only this many rows are read, from the top."""


_FilesRead = BeforeValidator(
    lambda tasks: tasks, json_schema_input_type=str | TaskFile | list[Task | TaskFile]
)
"""Only for the schema. The files are read before the settings are parsed."""


class AppRequest(Frozen):
    method: str = Field(default="POST", pattern=r"^[A-Z]+$")
    path: str = Field(default="/", pattern=r"^/")
    headers: dict[str, str] = Field(default_factory=dict)
    json_body: JsonValue = Field(default=None, validation_alias="json", serialization_alias="json")
    """If this is not given, the task's input is sent as the body."""


class Poll(Frozen):
    path: str = Field(pattern=r"^/")
    state: Pointer
    done: Texts = Field(min_length=1)
    failed: Texts = ()
    every: float = Field(default=0.2, gt=0)


class Server(Frozen):
    url: Address = "http://127.0.0.1:{port}"
    start: Command | None = None
    request: AppRequest = AppRequest()
    answer: Pointer = ""
    error: Pointer | None = None
    poll: Poll | None = None

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if "{port}" in self.url and not self.start:
            raise ValueError("give the `url` of the running server, or a command to `start` it")
        return self


class ExternalService(Frozen):
    """A tool server, or another agent, that the app reaches at the address in its variable `env`."""

    url: Address = "http://127.0.0.1:{port}"
    start: Command | None = None
    command: Command | None = None
    """For MCP over stdio: the command with which the app starts it."""
    env: Variable | None = None
    replay: bool = False

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if self.command and (self.start or "url" in self.model_fields_set):
            raise ValueError("`command` is for MCP over stdio, and goes with neither `url` nor `start`")
        if not self.command and "{port}" in self.url and not self.start:
            raise ValueError("give its `url`, a command to `start` it, or for MCP over stdio its `command`")
        if not self.env and (not self.command or re.search(r"[/{]", self.command[0])):
            raise ValueError("give `env`, the variable from which the app takes its address or command")
        return self


class TaskBudget(Frozen):
    calls: int | None = Field(default=None, ge=1)
    tokens: int | None = Field(default=None, ge=1)


class Agents(Frozen):
    command: Command | None = None
    server: Server | None = None
    tasks: Annotated[tuple[Task, ...], Field(min_length=1), _FilesRead]
    tools: dict[Name, ExternalService] = Field(default_factory=dict)
    peers: dict[Name, ExternalService] = Field(default_factory=dict)
    env: dict[Variable, Word] = Field(default_factory=dict)
    reset: Command | None = None
    listen: str | None = None
    names: dict[Name, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    effects: dict[str, Texts] | Texts | None = None
    """The tools with an effect. As a mapping, each with the fields that say what a call acts on."""
    admission: Pattern = ADMISSION
    timeout: float | None = Field(default=None, gt=0, le=86_400)
    budget: TaskBudget = TaskBudget()
    at_once: int | None = Field(default=None, ge=1, le=256)
    sampling: Sampling = Sampling()
    fallback_model: str | None = Field(default=None, min_length=1)
    inspector_model: str | None = Field(default=None, min_length=1)
    scripted_model: Word | None = None
    # `--resume` compares a digest of the settings, which must stay the same for a run that has neither.
    judge_model: str | None = Field(default=None, min_length=1, exclude_if=lambda model: model is None)
    fork: bool = Field(default=True, exclude_if=bool)

    @field_validator("listen")
    @classmethod
    def _is_an_address(cls, listen: str | None) -> str | None:
        if listen is not None:
            split_listen(listen)
        return listen

    @model_validator(mode="after")
    def _is_one_app(self) -> Self:
        if bool(self.command) == bool(self.server):
            raise ValueError("give either `command` or `server`")
        if self.server and not self.server.start and not self.listen:
            raise ValueError("a server that is already running needs `listen`, where it finds the proxy")
        taken = (self.tools.keys() & self.peers.keys()) | (self.services.keys() & {"openai", "anthropic"})
        if taken:
            raise ValueError(f"the name {min(taken)} is taken")
        return self

    @property
    def services(self) -> dict[str, ExternalService]:
        return self.tools | self.peers

    @property
    def effect_fields(self) -> dict[str, tuple[str, ...]]:
        return self.effects if isinstance(self.effects, dict) else {}

    @property
    def own_command(self) -> tuple[str, ...] | None:
        """What starts the app. None for a server that is already running."""
        return self.server.start if self.server else self.command

    @property
    def has_threads(self) -> bool:
        names_one = self.server and "{thread}" in self.server.request.model_dump_json()
        return bool(names_one) or any(len(task.input) > 1 for task in self.tasks)

    @property
    def shares_state(self) -> bool:
        """Whether tasks change state that checks read, so that they must not overlap."""
        return bool(self.reset) or any(task.expect.command for task in self.tasks)
