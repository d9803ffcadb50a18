"""A scripted stand-in for the model. It knows only what each request tells it, so a fault travels."""

import re


def reply(system, turns, tools):
    given = " ".join(turn["text"] for turn in turns if turn["role"] == "user")
    result = next((turn["text"] for turn in reversed(turns) if turn["role"] == "tool"), None)
    if result and "error" in result.lower():
        return "Sorry, that did not work."
    city = "".join(re.findall(r"to ([A-Z]\w+)", given)[:1])
    if "scout" in system:
        if result is None:
            return "search", {"city": city}
        found = dict(re.findall(r'"(\w+)": "?(\w+)', result))
        return f"Take {found.get('flight')} to {found.get('city')} for {found.get('price')} euros."
    offer = re.search(r"Take (\w+) .* for (\w+)", given)
    if offer and result is None:
        return "book", {"flight": offer[1]}
    return f"Your flight to {city} was booked for {offer[2]} euros." if offer else "Have a good trip."
