"""Writes a journey as YAML. No value spans two lines, so a `#` before each line comments it all out."""

import math
import re
from typing import Any

import yaml

from seatrial.kube.system.fields import Body

_WIDTH = 100
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[A-Za-z/][A-Za-z0-9_/.-]*")


def journey_lines(name: str, journey: Body) -> list[str]:
    lines = [f"  {_flow(name)}:"]
    for key, value in journey.items():
        if key == "steps":
            lines.append("    steps:")
            for step in value:
                first, *rest = [_flow(step)] if len(_flow(step)) <= _WIDTH else _pairs(step)
                lines += [f"      - {first}", *(f"        {line}" for line in rest)]
        elif isinstance(value, dict) and len(_flow(value)) > _WIDTH:
            lines += [f"    {key}:", *(f"      {line}" for line in _pairs(value))]
        else:
            lines.append(f"    {key}: {_flow(value)}")
    return lines


def one_line(text: str) -> str:
    """Someone else's text, made safe for a comment or a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _pairs(mapping: Body) -> list[str]:
    return [f"{_flow(key)}: {_flow(value)}" for key, value in mapping.items()]


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_pairs(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str):
        return yaml.safe_dump(value).partition("\n")[0]
    if _PLAIN.fullmatch(value):
        return value
    return yaml.safe_dump(value, default_style='"', width=math.inf, allow_unicode=True).rstrip("\n")
