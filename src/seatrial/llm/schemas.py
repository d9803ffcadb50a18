"""JSON Schemas without what would only cost tokens. The prompts and descriptions explain the fields."""

from functools import cache
from typing import Any

from pydantic import BaseModel

_UNNEEDED = ("title", "default", "description")
_LEFT_TO_OUR_CHECKS = ("pattern", "propertyNames", "minLength", "minProperties")


@cache
def answer_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """For an answer that the provider may enforce."""
    return dict(_trimmed(shape.model_json_schema(), loosely=False))


@cache
def tool_schema(shape: type[BaseModel], without: str = "") -> dict[str, Any]:
    """A tool's schema is sent with every request and only we enforce it, so it is shorter still."""
    schema = dict(_trimmed(shape.model_json_schema(), loosely=True))
    schema["properties"].pop(without, None)
    return schema


def _trimmed(part: Any, *, loosely: bool) -> Any:
    if isinstance(part, list):
        return [_trimmed(inner, loosely=loosely) for inner in part]
    if not isinstance(part, dict):
        return part
    kept: dict[str, Any] = {}
    for key, inner in part.items():
        if key in ("properties", "$defs"):
            kept[key] = {name: _trimmed(one, loosely=loosely) for name, one in inner.items()}
        elif loosely and key == "patternProperties":
            kept["additionalProperties"] = _trimmed(next(iter(inner.values())), loosely=True)
        elif loosely and key == "anyOf" and inner[1:] == [{"type": "null"}]:
            kept |= _trimmed(inner[0], loosely=True)
        elif key not in _UNNEEDED and not (loosely and key in _LEFT_TO_OUR_CHECKS):
            kept[key] = _trimmed(inner, loosely=loosely)
    return kept
