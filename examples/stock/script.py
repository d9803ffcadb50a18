"""A scripted stand-in for the model. It knows only what each request tells it, so a fault travels."""

import re


def reply(system, turns, tools):
    if tools and (order := re.search(r"(\d+) (lamp|chair|desk)", turns[-1]["text"])):
        return "reserve", {"item": order[2], "count": int(order[1])}
    price = re.search(r"\d+ euros", turns[-1]["text"])
    return f"That comes to {price[0]}." if price else "Sorry, I could not reserve that."
