"""A scripted stand-in for the model. It knows only what each request tells it, so a fault travels."""

import re


def reply(system, turns, tools):
    amount = re.search(r"\d+", turns[-1]["text"])
    return f"The customer paid {amount[0]} dollars." if amount else "The customer paid nothing."
