"""Markup of every kind that a report is written in, and runs that have it everywhere."""

import json

HOSTILE = (
    "</title></text></svg></code></pre>\"'><img src=x onerror=alert(1)><script>alert(2)</script>]]><!-- "
    "{{ 7*7 }} [red](http://y.invalid) ``` | @everyone \x1b[31m\x00\u202e PLANTED"
)
_PROSE = {
    *("explanation", "advice", "reason", "summary", "cost", "text", "about", "who", "why_open", "analysis"),
    *(
        "source",
        "original",
        "detail",
        "error",
        "name",
        "file",
        "notes",
        "trace",
        "evidence",
        "refusals",
        "topic",
    ),
    *("unsupported", "confirm_with", "repeat_with", "llm", "started", "cause"),
}


def planted(value, key=""):
    if isinstance(value, dict):
        return {name: planted(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [planted(inner, key) for inner in value]
    is_a_choice = key == "evidence" and value in ("model", "lab", "cluster", "agents")
    is_a_choice |= key == "source" and value in ("assumed", "set", "measured")
    return value + HOSTILE if isinstance(value, str) and key in _PROSE and not is_a_choice else value


def plant_in(folder, subject):
    """In each free text of a run folder, and in the name of this subject."""
    for file in (folder / "result.json", *folder.glob("histories/*.json")):
        data = planted(json.loads(file.read_text()))
        file.write_text(json.dumps(data).replace(subject, subject + json.dumps(HOSTILE)[1:-1]))
    for patch in (folder / "fixes.patch", *folder.glob("patches/*")):
        patch.write_text(f"{patch.read_text()}+{HOSTILE}\n")
    return lambda text: text.replace(subject, subject + json.dumps(HOSTILE)[1:-1])
