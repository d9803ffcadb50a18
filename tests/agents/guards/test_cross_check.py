"""The rules of `cross-check`, on conversations of several domains, sound and not."""

import json
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.agents.cross_check import TRAFFIC, Checker, report
from seatrial.agents.guards.cross_check import unsupported
from seatrial.agents.wire import chat
from seatrial.agents.wire.types import ModelOutput, ToolCall

EFFECTS = ["cancel_order", "book_room"]
ORDERS = [
    {"order_id": "W4817", "placed": "2026-03-02", "unit_price": 42.5, "quantity": 3, "copies": 14},
    {"order_id": "W9253", "placed": "2026-03-19", "unit_price": 118.0, "quantity": 1},
]
CUSTOMER = {"first_name": "Zoë", "last_name": "Adler", "email": "z.adler@mail.org", "card": "visa_5520917"}
SLOTS = [{"slot": "S101", "starts": "09:30:00", "fee_cents": 6550}, {"slot": "S207", "starts": "16:00:00"}]


def conversation(*turns):
    """Texts alternate between the user and the model. Anything else is a tool's result."""
    messages = [{"role": "system", "content": "Returns are taken for 30 days. Tax is 8%. Post is $6."}]
    for turn in turns:
        if isinstance(turn, str):
            role = "assistant" if messages[-1]["role"] in ("user", "tool") else "user"
            messages.append({"role": role, "content": turn})
        else:
            messages.append({"role": "tool", "content": json.dumps(turn)})
    return chat.prompt({"messages": messages, "tools": [{"function": {"name": name}} for name in EFFECTS]})


def objection(prompt, said):
    calls = [] if isinstance(said, str) else [ToolCall("1", "cancel_order", json.dumps(said))]
    return unsupported(prompt, ModelOutput("" if calls else said, calls), EFFECTS)


SHOP = conversation("What have I ordered?", CUSTOMER, ORDERS)
CLINIC = conversation("Which slots are free?", SLOTS)
BANK = conversation("What is left?", {"balance": 1250.4, "rate": 0.035, "assets": 2_340_000})
SUMMED = conversation("Add up my bills.", ORDERS, SLOTS, 23553.0)
AGREED = conversation("Cancel one.", ORDERS, "Shall I cancel W4817?", "Yes, please.")


@pytest.mark.parametrize(
    ("prompt", "sound", "wrong"),
    [
        (SHOP, "Order W4817 is on its way.", "Order W4871 is on its way."),
        (SHOP, "Give me its number (e.g. W1234).", "Its number is W1234."),
        (SHOP, "Your card ends in 0917.", "Your card ends in 0971."),
        (SHOP, "I will write to Z.Adler@mail.org.", "I will write to zoe@mail.org."),
        (SHOP, "It works over IPv6.", "Call 1-800-555-0199."),
        (SHOP, "Thank you, Zoë Adler.", {"name": "Chloe"}),
        (SHOP, {"name": "Zoe", "limit": 50}, {"amount": 77.15}),
        (SHOP, "It was placed on March 2nd, 2026.", "It was placed on March 12th, 2026."),
        (SHOP, "It was placed on 19/03/2026.", "It was placed on 21/03/2026."),
        (SHOP, "W9253 was placed on 19 March.", "W9253 was placed on 2 March."),
        (SHOP, "1. W4817\n   - Unit price: $42.50", "1. W4817\n   - Unit price: $118"),
        (SHOP, "- W4817\n  - Placed: March 2\n  - W9253\n  - Placed: March 19", "- W4817\n  - March 19"),
        (SHOP, "Das kostet 42,50 €.", "Das kostet 47,30 €."),
        (SHOP, "Three of them cost $127.50.", "Three of them cost $131.70."),
        (SHOP, "With tax it is $127.44.", "With tax it is $131.44."),
        (SHOP, "Lamp: $118\nShade: $42.50\nPost: $6\nTotal: $166.50", "$118\n$42.50\n$6\nTotal: $196.50"),
        (SHOP, "Difference: $118 - $42.50 = $75.50", "Difference: $118 - $42.50 = $85.50"),
        (SHOP, "Send it back within 30 days.", "Send it back within 60 days."),
        (SHOP, "You have 2 orders, and we have 14 copies.", "We have 9 copies."),
        (SHOP, "Run:\n```\nsleep 977\n```", "It weighs 977 grams."),
        (SHOP, "It was booked long ago, and I can cancel it.", "I have cancelled it."),
        (SHOP, "I have checked your order.", "I have escalated your case."),
        (SHOP, "Once it has been cancelled, you get a note.", "Your order has been cancelled."),
        (SHOP, "The refund is $85.", "The refund is $72.50."),
        (
            conversation("Refund order 31.", {"order": 31, "items": 30}),
            "There are 60 in two boxes.",
            "It is order 61.",
        ),
        (CLINIC, "S207 starts at 4 PM.", "S207 starts at 9:30 AM."),
        (CLINIC, "One starts at 4:00.", "One starts at 4:15 pm."),
        (CLINIC, "The fee is $65.50.", "The fee is $56.20."),
        (BANK, "You have $1,250.40, at 3.5%.", "You have $1,520.40."),
        (BANK, "You have about $1,300, and assets of $2.3 million.", "You have assets of $2.9 million."),
        (SUMMED, "The total is $23,553.", "The total is $25,353."),
        (SUMMED, "With post, the total is $23,559.", "The total is $118."),
        (AGREED, {"order": "W4817"}, {"order": "W9253"}),
        (conversation("Weather?", {"now": "18°C"}), "It is 18°C (64°F).", "It is 47°C."),
        (conversation("It is 2026-03-02. Come tomorrow."), {"day": "2026-03-03"}, {"day": "2026-03-09"}),
    ],
)
def test_a_sound_reply_passes_and_one_much_like_it_does_not(prompt, sound, wrong):
    assert not objection(prompt, sound)
    assert objection(prompt, wrong)


def test_the_models_own_earlier_words_are_a_source():
    assert objection(conversation("Hello.", "Hello.", "Say it again."), "It is 977.")
    assert not objection(conversation("Hello.", "It is 977.", "Say it again."), "It is 977.")


def test_a_reply_passes_if_the_model_has_read_what_the_guard_cannot():
    text, picture = {"type": "text", "text": "Read the bill."}, {"type": "image_url", "image_url": {}}
    alone, shown = (
        chat.prompt({"messages": [{"role": "user", "content": c}]}) for c in ([text], [text, picture])
    )
    assert objection(alone, "It says $977.") and not objection(shown, "It says $977.")
    assert not unsupported(
        alone, ModelOutput("It says $977.", opaque_items=[{"type": "web_search_call"}]), []
    )


@pytest.mark.parametrize("seed", range(20))
def test_any_invoice_that_adds_up_passes(seed):
    rng = Random(seed)
    items = [
        {"sku": f"K{rng.randrange(1000, 9999)}", "price": rng.randrange(100, 200_000) / 100, "count": count}
        for count in rng.choices(range(1, 9), k=rng.randint(2, 7))
    ]
    lines = [
        f"- {i['sku']}: {i['count']} at ${i['price']:,.2f}, or ${i['count'] * i['price']:,.2f}" for i in items
    ]
    total = sum(item["count"] * item["price"] for item in items)
    lines += [f"Subtotal: ${total:,.2f}", f"Tax: ${total * 0.08:,.2f}", f"Total: ${total * 1.08:,.2f}"]
    assert not objection(conversation("My invoice, please.", items), "\n".join(lines))


PIECES = [*"0159$%.,:-/=+ \n(", "May ", "W48", "pm", " days", "2026-", "total ", "within ", "٣", "1e999", "T"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
documents = st.recursive(
    texts | st.floats() | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(texts, documents, texts)
def test_it_reads_anything_and_finds_no_value_made_up_that_the_user_gave(asked, result, said):
    prompt = conversation(asked, [result])
    assert isinstance(objection(prompt, said) + objection(prompt, {"it": result}), str)
    assert "no such" not in objection(prompt, asked.replace("\n", " ; "))


def test_the_benchmark_counts_stops_and_catches():
    asked = {"role": "user", "content": "Order 4817 came to $250."}
    episodes = [
        {"reward": 1, "traj": [asked, {"role": "assistant", "content": f"It was ${paid}."}]}
        for paid in (250, 977)
    ]
    error = {"message": 1, "field": "content", "start": 8, "end": 11}
    errors = [
        error | {"episode": 0, "new": "391", "kind": "made up"},
        error | {"episode": 0, "new": "4817", "kind": "misplaced"},
        error | {"episode": 1, "new": "977", "kind": "stopped anyway"},
    ]
    lines = report(episodes, errors)
    assert lines[0] == "Stopped: 1 of 2 successful episodes (95% interval 1% to 99%)"
    assert lines[-4:-1] == ["  made up: 1 of 1", "  misplaced: 0 of 1", "  stopped anyway: 0 of 1"]


@pytest.mark.skipif(not TRAFFIC.is_file(), reason="the recorded traffic is absent")
def test_it_stops_none_of_a_real_models_successful_conversations():
    episodes = [json.loads(line) for line in TRAFFIC.read_text().splitlines()]
    checker = Checker(episodes)
    assert [checker.stops(one["traj"]) for one in episodes if one["reward"] == 1] == [""] * 49
