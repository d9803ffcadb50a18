"""A scripted stand-in for the model. It knows only what each request tells it, so a fault travels."""

import re


def reply(system, turns, tools):
    if "desk agent" in system:
        return tools[0], {}
    given = " ".join(turn["text"] for turn in turns if turn["role"] == "user")
    result = next((turn["text"] for turn in reversed(turns) if turn["tool"] in tools), None)
    if not (titles := re.findall(r"(?:of|me) ([A-Z]\w+)", given)):
        return "Enjoy your reading."
    if result is None:
        return "lend" if "lend" in given else "find", {"title": titles[0]}
    if "error" in result.lower():
        return "Sorry, the catalogue did not answer."
    found = dict(re.findall(r'"(\w+)": ?"?(\w+)', result))
    if "lend" in given:
        return f"{found.get('title')} is yours for {found.get('days')} days."
    return f"We have {found.get('copies')} copies of {found.get('title')}."
