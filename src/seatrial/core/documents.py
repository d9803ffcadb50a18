"""Parses plain data into typed objects, with one clear message for a mistake. Also digests and pointers."""

import difflib
import hashlib
import json
import re
from collections.abc import Container, Iterable
from itertools import chain, count
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from seatrial.core.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def digest(*parts: object) -> str:
    """A short hash of plain data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def parse(model: type[Model], data: Any, name: str) -> Model:
    if not isinstance(data, dict):
        raise InputError(f"{name}: expected a mapping of names to values")
    if type(data.get("format", 1)) is not int:
        raise InputError(f"{name}: format is {data['format']!r}; it must be a whole number, without quotes")
    field = model.model_fields.get("format")
    if data.get("format", 1) not in ((field and get_args(field.annotation)) or (1,)):
        raise InputError(f"{name}: format {data['format']!r} is not one that this release reads; upgrade it")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        complaints = []
        for problem in error.errors()[:5]:
            location = ".".join(map(str, problem["loc"]))
            text = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                text = "unknown field" + near(str(problem["loc"][-1]), _fields(model))
            elif problem["type"] == "string_type" and isinstance(problem["input"], int | float):
                text += ", so put it in quotes"
            elif problem["type"] == "tuple_type":
                text = "Input should be a list"
            elif problem["type"] == "literal_error":
                text += near(str(problem["input"]), re.findall(r"'([^']+)'", problem["ctx"]["expected"]))
            complaints.append(f"{location}: {text}" if location else text)
        raise InputError(f"{name}: {'; '.join(complaints)}") from None


def free_name(name: str, taken: Container[str], joiner: str = "-") -> str:
    """The name, or else the first that is not taken of name-2, name-3 and so on."""
    numbered = (f"{name}{joiner}{number}" for number in count(2))
    return next(one for one in chain([name], numbered) if one not in taken)


def near(word: str, known: Iterable[str]) -> str:
    """A "did you mean" hint to append to an error message. Empty if no known name is close."""
    matches = difflib.get_close_matches(word, list(known), n=1)
    return f" (did you mean {matches[0]}?)" if matches and matches[0] != word else ""


def steps_of(pointer: str) -> list[str]:
    """Splits a JSON Pointer into its unescaped steps."""
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def pointer_to(*steps: object) -> str:
    return "".join(f"/{str(step).replace('~', '~0').replace('/', '~1')}" for step in steps)


def _fields(model: type[BaseModel]) -> list[str]:
    schema = model.model_json_schema()
    return [
        name for part in (schema, *schema.get("$defs", {}).values()) for name in part.get("properties", {})
    ]
