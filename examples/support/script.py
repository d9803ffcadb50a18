"""A scripted stand-in for the model. It knows only what each request tells it, so a fault travels."""

import json
import re


def reply(system, turns, tools):
    given = "\n".join(turn["text"] for turn in turns if turn["role"] == "user")
    order = re.search(r"order (\d+)", given, re.IGNORECASE)
    if "triage agent" in system:
        action = "Refund" if "refund" in given.lower() else "Look up"
        return f"{action} order {order[1]}." if order else "There is nothing for billing to do."
    if "billing agent" in system:
        results = {turn["tool"]: turn["text"] for turn in turns if turn["role"] == "tool"}
        return billing(int(order[1]), "Refund" in given, results) if order else "There is nothing to do."
    if "writer agent" in system:
        return f"Thank you for writing. {given.partition('Billing:')[2].strip()}".strip()
    return "How may I help?"


def billing(order, refunding, results):
    if "look_up" not in results:
        return "look_up", {"order": order}
    if any("error" in result.lower() for result in results.values()):
        return f"Sorry, I could not deal with order {order}."
    found = read(results["look_up"])
    if not refunding:
        return f"The total of order {order} is ${found.get('total')}, and it was {found.get('state')}."
    if "refund" not in results:
        return "refund", {"order": order, "amount": float(found.get("total", 0))}
    done = read(results["refund"])
    return (
        f"We refunded ${done.get('refunded')} for order {done.get('order')}, receipt {done.get('receipt')}."
    )


def read(result):
    try:
        return dict(json.loads(result))
    except (ValueError, TypeError):
        return {}
