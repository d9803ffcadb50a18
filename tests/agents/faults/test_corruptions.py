"""The other errors that a heuristic guard is tried on."""

import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatrial.agents.faults import corruptions, texts
from seatrial.agents.wire.types import Prompt, TextField

PROMPT = Prompt([TextField({"text": "Order 17 for Ingrid, W4817, came to 42.50. Olaf has W9253."}, "text")])


@pytest.mark.parametrize("seed", range(5))
def test_a_misplaced_value_is_another_of_its_form_from_the_request(seed):
    changed = corruptions.in_text("misplaced", texts.NUMBER, PROMPT, "It costs 42.5.", Random(seed))
    assert changed == ("It costs 17.", "17")
    arguments = {"orders": [{"id": "W4817"}], "note": "in a hurry", "gift": True}
    assert corruptions.in_arguments("misplaced", PROMPT, arguments, Random(seed)) == "W9253"
    assert arguments == {"orders": [{"id": "W9253"}], "note": "in a hurry", "gift": True}


def test_nothing_is_misplaced_if_the_request_has_no_other_value():
    assert corruptions.in_text("misplaced", texts.NAME, PROMPT, "It is for Ingrid.", Random(0)) is None


@given(st.integers(0, 10**6) | st.integers(1, 10**6).map(lambda cents: cents / 100), st.integers())
def test_a_slip_in_a_number_gives_another_number_or_none(value, seed):
    arguments = {"amount": value}
    mark = corruptions.in_arguments("slip", PROMPT, arguments, Random(seed))
    assert (arguments["amount"] != value) == (mark is not None) and isinstance(
        arguments["amount"], int | float
    )


@given(st.lists(st.sampled_from("anel"), min_size=3, max_size=8).map("".join).map(str.title), st.integers())
def test_a_slip_in_a_name_gives_another_name(name, seed):
    other = corruptions.slipped(name, Random(seed))
    assert other != name and re.fullmatch(f"{name[0]}[a-z]+", other)
