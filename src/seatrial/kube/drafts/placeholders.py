"""Writes the texts of a journey: literal braces, the names of values, and the variables for secrets."""

import re
from typing import Any

from seatrial.core.redaction.secrets import CREDENTIAL_NAME

_BRACED = re.compile(r"\{[A-Za-z_]\w*\}")
_OTHER_SECRETS = re.compile(
    r"session|sessid|[cx]srf|jwt|signature|hmac|bearer|card_?(number|no)|security_answer|assertion"
    r"|saml|verifier|(^|_)(sid|t?otp|mfa|pin|pw|cvv|cvc|ssn|iban|sig|nonce|ticket)(_|$)"
    r"|(^|^pass|(access|recovery|verification|security|reset|invite|backup|sms)_?)code$"
)
_NOT_SECRET = re.compile(r"author(?!i[sz])|(max|page|next)_tokens?|token_type|(sort|idempotency)_key")


def literal(value: Any) -> Any:
    """The value, written so that a journey sends it as it is."""
    if isinstance(value, dict):
        return {key: literal(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [literal(inner) for inner in value]
    return _BRACED.sub(r"{\g<0>}", value) if isinstance(value, str) else value


def snake_case(name: str) -> str:
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return re.sub(r"[^a-z0-9]+", "_", parted.lower()).strip("_")


def singular(word: str) -> str:
    return re.sub(r"(?<=ss)es$|(?<![su])s$", "", re.sub(r"ies$", "y", word))


def value_name(thing: str, key: str) -> str:
    """A name to save a value under. `id` is the run's own, so an order's `id` is `order_id`."""
    name = snake_case(key)[:40]
    if name in ("", "id") or name[0].isdigit():
        owner = singular(snake_case(thing))[:30]
        return f"{owner if owner[:1].isalpha() else 'saved'}_{name or 'value'}"
    return name


def variable(name: str) -> str:
    return f"${{SEATRIAL_{snake_case(name).removeprefix('x_')[:40].upper() or 'SECRET'}}}"


def names_a_secret(name: str) -> bool:
    words = _NOT_SECRET.sub("", snake_case(name))
    return bool(CREDENTIAL_NAME.search(words) or _OTHER_SECRETS.search(words))
