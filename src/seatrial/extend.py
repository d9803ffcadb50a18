"""Decorators for your own faults, checks and repairs.

Name their module in your package's entry points, under the group `seatrial`. Each is known by its function's
name, with hyphens for underscores.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from seatrial.core.extensions import MARK, Extension, Role
from seatrial.core.views import Event, Pod, Recording, Request

__all__ = [
    "Event",
    "Pod",
    "Recording",
    "Request",
    "agent_check",
    "agent_fault",
    "agent_repair",
    "kube_check",
    "kube_fault",
    "kube_repair",
]

_Any = TypeVar("_Any", bound=Callable[..., Any])
_OnPod = TypeVar("_OnPod", bound=Callable[[Pod], str | None])
_OnRecording = TypeVar("_OnRecording", bound=Callable[[Recording], str | None])
_OnManifest = TypeVar("_OnManifest", bound=Callable[[dict[str, Any]], str | None])
_OnText = TypeVar("_OnText", bound=Callable[[str], str | None])
_OnTarget = TypeVar("_OnTarget", bound=Callable[[str], Sequence[Mapping[str, Any]] | None])


def kube_fault(*, planned: bool = False) -> Callable[[_OnPod], _OnPod]:
    """It harms a pod, and returns what shows that it did. With None, the trial is inconclusive.

    A `planned` fault is held to the stricter budget.
    """
    return lambda function: _marked(function, "kube_fault", planned=planned)


def kube_check() -> Callable[[_OnRecording], _OnRecording]:
    """It returns a complaint about a trial, which breaks it; or None."""
    return lambda function: _marked(function, "kube_check")


def kube_repair(*, causes: Sequence[str]) -> Callable[[_OnManifest], _OnManifest]:
    """It changes a workload's manifest in place, and returns what it did; or None, to pass."""
    return lambda function: _marked(function, "kube_repair", causes=_listed(causes))


def agent_fault() -> Callable[[_OnText], _OnText]:
    """It returns what an agent says in place of this text; or None to let it pass."""
    return lambda function: _marked(function, "agent_fault")


def agent_check() -> Callable[[_OnText], _OnText]:
    """It returns a complaint about an answer; or None if that is right."""
    return lambda function: _marked(function, "agent_check")


def agent_repair(*, causes: Sequence[str]) -> Callable[[_OnTarget], _OnTarget]:
    """For a finding's subject it returns guards, as a policy has them, or edits: `file`, `old` and `new`."""
    return lambda function: _marked(function, "agent_repair", causes=_listed(causes))


def _listed(causes: Sequence[str]) -> tuple[str, ...]:
    if isinstance(causes, str) or not causes:
        raise TypeError('give causes as a list, such as ["slow-dependency"]')
    return tuple(causes)


def _marked(function: _Any, role: Role, **more: Any) -> _Any:
    setattr(function, MARK, Extension(role, function.__name__.replace("_", "-"), function, **more))
    return function
