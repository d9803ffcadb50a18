"""What counts as a changed answer, a hidden error or a canned answer."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seatrial.core.redaction.secrets import hide_credentials
from seatrial.kube.cluster.vetting.answers import differences, parts_of, steady
from seatrial.kube.cluster.vetting.behaviour import Behaviour


def parts(body, status=200):
    return parts_of(status, body if isinstance(body, str) else json.dumps(body))


@pytest.mark.parametrize(
    ("samples", "after", "words"),
    [
        ([{"price": 100}] * 2, {"price": 99}, "/price was 100, and now is 99"),
        ([{"price": 100}] * 2, {}, "/price was 100, and now is missing"),
        ([{"price": 100}] * 2, {"price": 100, "cached": False}, ""),
        ([{"visits": 1}, {"visits": 2}], {"visits": 40}, ""),
        ([{"visits": 1}, {"visits": 2}], {"visits": None}, "was a number, and now is null"),
        ([{"day": "2026-01-01"}] * 2, {"day": "2026-01-02"}, ""),
        ([{"at": 1767225600}] * 2, {"at": 1767225660}, ""),
        ([[{"id": n + k, "text": "hi"} for k in range(3)] for n in (1, 2)], [{"id": 9, "text": "hi"}], ""),
        ([[{"id": n, "text": "hi"}] for n in (1, 2)], [], "/0/text"),
        ([["rope", "sail"]] * 2, ["rope"], '/1 was "sail", and now is missing'),
        (["Seen 1 times", "Seen 2 times"], "Seen 70 times", ""),
        (["Seen 1 times", "Seen 2 times"], "ok", "the text without its numbers"),
        (["Total: 12"] * 2, "Total: 13", "the text was"),
    ],
)
def test_a_healthy_answer_may_change_only_in_what_varied(samples, after, words):
    found = "; ".join(differences(steady([parts(one) for one in samples]), parts(after)))
    assert words in found
    assert bool(found) == bool(words)


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("a0/~.(", max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(ANY_JSON, min_size=1, max_size=3))
def test_an_answer_that_was_sampled_is_never_a_change(values):
    samples = [parts(json.dumps(value)) for value in values]
    assert not any(differences(steady(samples), sample) for sample in samples)


def test_a_secret_is_compared_and_not_kept():
    def hidden(token):
        return parts_of(200, json.dumps({"token": token}), lambda text: text.replace("hunter", "***"))

    (difference,) = differences(hidden("hunter22"), hidden("hunter33"))
    assert "hunter" not in difference


@pytest.mark.parametrize(
    ("before", "after", "is_optional", "program", "words"),
    [
        ({"reset": "failed"}, {"reset": "failed", "silent": "failed"}, False, "timeout=100", ""),
        ({"reset": "failed"}, {"reset": "right"}, False, "", "hides an error"),
        ({"reset": "failed"}, {"reset": "wrong"}, False, "", "hides an error"),
        ({"reset": "failed"}, {"reset": "failed", "silent": "same"}, False, "", "never answers"),
        ({"reset": "failed", "error": "wrong"}, {"reset": "failed", "error": "failed"}, False, "", ""),
        ({"reset": "failed", "error": "wrong"}, {"reset": "wrong", "error": "wrong"}, False, "", "are reset"),
        ({"reset": "failed"}, {"reset": "right"}, True, "timeout=100", ""),
        ({"reset": "failed"}, {"reset": "same"}, True, "return cached", ""),
        ({"reset": "failed"}, {"reset": "same"}, True, "price = 100", "canned answer"),
        ({"reset": "right"}, {"reset": "same"}, False, "price = 100", "canned answer"),
        ({"reset": "same"}, {"reset": "same"}, False, "timeout=100", ""),
    ],
)
def test_a_request_that_failed_with_its_dependency_must_still_fail(
    before, after, is_optional, program, words
):
    behaviour = Behaviour(
        healthy={"price": parts({"price": 100})},
        links={"stock": {"price": before}},
        optional={"stock": ["price"] if is_optional else []},
    )
    found = "; ".join(behaviour.hidden_failures("stock", {"price": after}, program))
    assert words in found
    assert bool(found) == bool(words)


@pytest.mark.parametrize("body", [{"password": "hunter2-x9"}, {"user": {"api_key": ["hunter2-x9"]}}])
def test_a_value_under_a_credentials_name_is_not_kept(body):
    assert "hunter" not in str(parts_of(200, json.dumps(body), hide_credentials))


def test_a_large_answer_may_gain_a_field():
    items = [{"id": number, "name": "rope", "price": 5} for number in range(300)]
    assert not differences(steady([parts({"items": items})]), parts({"degraded": False, "items": items}))
