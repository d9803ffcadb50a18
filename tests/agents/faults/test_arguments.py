"""What `wrong-arguments` makes of a value."""

import copy
import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatrial.agents.faults.arguments import change_as_released, change_one_value
from seatrial.agents.trials.effects import fields_of


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("value", "schema", "pattern"),
    [
        ("12A", {}, r"1[13-8]A"),
        ("2026-05-20", {}, r"2026-05-2[1-8]"),
        ("JFK", {}, r"JF[A-H]"),
        ("/home/ada/notes.txt", {}, r"/home/ada/(?!notes)[a-z]+\.txt"),
        ("economy", {"enum": ["economy", "business"]}, "business"),
        ("ada@example.com", {}, r"(?!ada)[a-z]+@example\.com"),
    ],
)
def test_the_new_value_is_one_that_a_model_could_have_given(value, schema, pattern, seed):
    arguments = {"note": "For row 3, please", "legs": [{"it": value}]}
    legs = {"items": {"properties": {"it": schema}}}
    mark = change_one_value(arguments, {"properties": {"legs": legs}}, Random(seed))
    assert re.fullmatch(pattern, arguments["legs"][0]["it"]) and mark in arguments["legs"][0]["it"]
    assert arguments["note"] == "For row 3, please"


values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 9999) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
)


@given(st.dictionaries(st.sampled_from("abc"), values), values, st.integers())
def test_exactly_one_value_changes_or_none_and_it_says_which(arguments, schema, seed):
    edited = copy.deepcopy(arguments)
    mark = change_one_value(edited, schema, Random(seed))
    changed = [1 for old, new in zip(fields_of(arguments), fields_of(edited), strict=True) if old != new]
    assert len(changed) == (mark is not None)


def test_a_released_case_gets_the_edit_that_it_recorded():
    arguments = {"seat": "12A"}
    assert change_as_released(arguments, Random(0)) == arguments["seat"] == "A21"
