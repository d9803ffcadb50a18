"""Says when two calls are the same call by the same caller."""

import dataclasses
import hashlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID


class CallKey:
    def __init__(
        self,
        function: Callable[..., Any],
        name: str,
        fields: Sequence[str],
        caller: Callable[[Mapping[str, Any]], object],
    ) -> None:
        self._signature, self._name = inspect.signature(function), name
        self._fields, self._caller = tuple(fields), caller
        # The signature of a method that is already bound leaves its instance out.
        self._instance = {"self": function.__self__} if inspect.ismethod(function) else {}
        if unknown := [one for one in fields if one not in self._signature.parameters]:
            known = ", ".join(self._signature.parameters) or "none"
            raise ValueError(f"once: {name} has no parameter {unknown[0]!r}. It has {known}")

    def __call__(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> bytes:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        if (caller := self._caller(self._instance | bound.arguments)) in (None, "", b""):
            raise ValueError(f"{self._name} was not called, since `caller` gave {caller!r} in place of an id")
        parts = {"the caller": caller} | {name: bound.arguments[name] for name in self._fields}
        texts = []
        for name, value in parts.items():
            try:
                texts.append(_text_of(value))
            except TypeError as error:
                raise TypeError(
                    f"{self._name} was not called: `once` cannot compare {name}: {error}"
                ) from None
        return hashlib.sha256(ascii(texts).encode()).digest()


def _text_of(value: Any) -> str:
    """Different values never have the same text. An object's own `repr` or `str` may leave things out."""
    kind = type(value)
    if isinstance(value, Enum):
        return f"{kind.__qualname__}({_text_of(value.value)})"
    if isinstance(value, float) and value.is_integer():
        return repr(int(value))
    for plain in (type(None), bool, int, float, str, bytes, Decimal, UUID, timedelta):
        if isinstance(value, plain):
            return plain.__repr__(value)  # type: ignore[call-arg]
    if isinstance(value, date | time):
        return f"time({value.isoformat()})"
    if isinstance(value, PurePath):
        return f"path({value.parts!r})"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_text_of, value))}]"
    if isinstance(value, set | frozenset):
        return f"{{{','.join(sorted(map(_text_of, value)))}}}"
    if isinstance(value, Mapping):
        return f"map({','.join(sorted(map(_text_of, value.items())))})"
    if hasattr(kind, "__pydantic_fields__") and not dataclasses.is_dataclass(value):
        return f"{kind.__qualname__}({_text_of(dict(value))})"
    if dataclasses.is_dataclass(value):
        fields = [getattr(value, one.name) for one in dataclasses.fields(value)]
        return f"{kind.__qualname__}({_text_of(fields)})"
    raise TypeError(f"a {kind.__name__} is not plain data")
