"""Hides what looks like a credential in source, and leaves the code around it readable."""

import re

from seatrial.core.redaction.secrets import HIDDEN, WORD, hide_credentials

_STRINGS = r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\''''
_COMMENTS = {
    "py": r"#.*",
    **dict.fromkeys(
        ("js", "mjs", "cjs", "jsx", "ts", "tsx", "go", "java", "kt", "cs"), r"//.*|/\*[\s\S]*?\*/"
    ),
}
"""Only languages in which text cannot stand outside a string or a comment, as it can in a here document."""
_BEFORE_AN_EXPRESSION = r"(?P<operator>[=:]+)(?=[ \t]*[A-Za-z_\[!&*])"
_LITERALS = [
    # As a key, with a type, with a prefix such as the b of b"abc", in a list, or in a wrapper for secrets.
    re.compile(
        rf"""(?i:{WORD})\w{{0,40}}(?:["']\]|: ?[\w.\[\], |]{{1,40}}?| string)? ?:?= ?"""
        r"""(?:[A-Za-z]{1,2}|\[|Secret\w*\(|Field\((?:default=)?)?["'](?P<secret>[^"'\n]+)["']"""
    ),
    # The default for an environment variable.
    re.compile(
        r"(?:PASSW|SECRET|TOKEN|_KEY)[A-Z_]{0,40}"
        r"""["']?[\])]? ?(?:,|\|\||\?\?|or) ?["'](?P<secret>[^"'\n]+)["']"""
    ),
]
_DOCKERFILE_VARIABLE = re.compile(rf"(?im)^(ENV[ \t]+\w*(?:{WORD})\w*[ \t]+)\S.*")
_MARK = "\0"
"""Put before an operator, it keeps the patterns for `name = value` from matching there."""


def hide_in_source(name: str, text: str) -> str:
    """In `cache_key = order.id` the value is code, which a repair may need. In `key = "abc"` it is not."""
    comments = _COMMENTS.get(name.rpartition(".")[2])
    if comments is None or _MARK in text:
        return hide_credentials(_DOCKERFILE_VARIABLE.sub(rf"\1{HIDDEN}", text))

    for pattern in _LITERALS:
        text = pattern.sub(_hidden, text)
    marked = re.sub(
        f"{_STRINGS}|{comments}|{_BEFORE_AN_EXPRESSION}",
        lambda found: _MARK + found[0] if found["operator"] else found[0],
        text,
    )
    return hide_credentials(marked).replace(_MARK, "")


def _hidden(found: re.Match[str]) -> str:
    return found.string[found.start() : found.start("secret")] + HIDDEN + found[0][-1]
