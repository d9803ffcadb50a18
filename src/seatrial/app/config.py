"""`seatrial.yaml`, and the flags that override it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import Field, field_validator
from pydantic.json_schema import models_json_schema

from seatrial.agents.settings import Agents
from seatrial.agents.task_files import with_tasks_read
from seatrial.app.lab_settings import Builds, Replies
from seatrial.core.documents import Model, near, parse
from seatrial.core.errors import InputError
from seatrial.core.plan import Frozen
from seatrial.core.units import Seconds
from seatrial.kube.live.settings import Live
from seatrial.kube.manifests.read import load_yaml
from seatrial.kube.settings import Settings


class _Common(Frozen):
    format: Literal[1] = 1
    faults: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    seed: int = 0
    max_time: Seconds | None = Field(default=None, gt=0)
    jobs: int = Field(default=16, ge=1)
    trials: int | None = Field(default=None, ge=1)
    llm: str | None = None
    instructions: str = Field(default="", max_length=10_000)
    max_cost: float | None = Field(default=None, ge=0)
    llm_timeout: float = Field(default=180, gt=0)
    tools: bool = True
    """Whether the language model may look into the system, and try things, before it answers."""
    max_steps: int = Field(default=20, ge=1)
    """The calls of tools that one question may take."""
    memory: bool = True
    """Whether `run` and `explore` remember. Only a flag gives `check` or `prove` a memory."""

    @field_validator("only", "faults", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _split_commas(cls, value: Any) -> Any:
        words = [value] if isinstance(value, str) else value
        if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
            return value
        return [part.strip() for word in words for part in word.split(",") if part.strip()]


class Config(_Common, Settings):
    lab: bool = False
    context: str | None = None
    pull: bool = True
    builds: Builds = Field(default_factory=dict)
    """How to build each image for the lab. Only the user can consent to that, so no key does."""
    stand_ins: dict[str, Replies] = Field(default_factory=dict)
    """For a workload that the lab replaces, its canned replies. The first that matches is sent."""
    live: Live | None = None
    """How to experiment on live traffic. Only the flag asks for that."""


class AgentConfig(_Common):
    agents: Agents


C = TypeVar("C", bound=_Common)


def read_file(path: Path) -> Any:
    try:
        return load_yaml(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_document(model: type[Model], path: Path) -> Model:
    return parse(model, read_file(path), str(path))


def _file_of(source: Path) -> Path:
    return (source if source.is_dir() else source.parent) / "seatrial.yaml"


def _stored(source: Path) -> Any:
    return (read_file(_file_of(source)) if _file_of(source).exists() else None) or {}


def is_agent_app(source: Path) -> bool:
    """A manifest that lies beside an app's seatrial.yaml is still a manifest."""
    is_whole = source.is_dir() or source == _file_of(source)
    return is_whole and isinstance(stored := _stored(source), dict) and "agents" in stored


def _load(model: type[C], source: Path, stored: Any, flags: Mapping[str, Any]) -> C:
    """A flag that was not given is None, and leaves the file's value standing."""
    given = {name: value for name, value in flags.items() if value is not None and name in model.model_fields}
    given.pop("live", None)
    # A path in a flag is relative to the working directory; one in the file is relative to the file.
    for name in given.keys() & {"values", "override"}:
        given[name] = [str(Path(file).resolve()) for file in given[name]]
    if "lab" in given or "context" in given:
        given = {"lab": False, "context": None} | given
    return parse(model, dict(parse(model, stored, str(_file_of(source)))) | given, "options")


def load_agent_config(source: Path, flags: Mapping[str, Any]) -> AgentConfig:
    stored, file = _stored(source), _file_of(source)
    agents = stored.get("agents") if isinstance(stored, dict) else None
    if isinstance(agents, dict) and "tasks" in agents:
        agents["tasks"] = with_tasks_read(agents["tasks"], file.parent, str(file))
    return _load(AgentConfig, source, stored, flags)


def load_config(source: Path | None, flags: Mapping[str, Any]) -> Config:
    stored = _stored(source) if source else {}
    if isinstance(stored, dict):
        for key in stored.keys() - Config.model_fields.keys() - {"agents"}:
            # The parser would suggest only keys of the form for Kubernetes.
            if (hint := near(str(key), ["agents"])) and not near(str(key), Config.model_fields):
                raise InputError(f"seatrial.yaml: {key}: unknown field{hint}")
    config = _load(
        Config, source or Path(), {} if isinstance(stored, dict) and "agents" in stored else stored, flags
    )
    if flags.get("cap") and config.live:
        live = config.live.model_dump(exclude_unset=True) | {"cap": flags["cap"]}
        config = config.model_copy(update={"live": parse(Live, live, "options")})
    if config.lab and config.context:
        raise InputError("choose one of --lab and --context")
    if config.namespace and config.labels_from:
        raise InputError("a prepared --namespace keeps its own labels, so leave out --labels-from")
    implied: dict[str, Any] = {"allow_egress": True, "allow_node_faults": True} if config.lab else {}
    # More copies serve only to let trials overlap.
    return config.model_copy(update=implied | {"copies": min(config.copies, config.jobs)})


def schema() -> dict[str, Any]:
    """The JSON Schema of `seatrial.yaml`, in both of its forms."""
    forms, shared = models_json_schema([(AgentConfig, "validation"), (Config, "validation")])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "seatrial.yaml",
        "if": {"type": "object", "required": ["agents"]},
        "then": forms[AgentConfig, "validation"],
        "else": {"anyOf": [forms[Config, "validation"], {"type": "null"}]},
    } | shared
