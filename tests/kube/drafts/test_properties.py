"""`Drafted` itself checks that every draft is valid, reads back as it was made, and is off if it writes."""

import copy
import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from seatrial.core.errors import InputError
from seatrial.kube.drafts.placeholders import literal
from seatrial.kube.probes.scripts.journey import filled
from seatrial.kube.references.reading import mappings_in
from tests.drafting import ORDERS, Drafted, entry, har, openapi

PIECES = [*"{}$#:'\"\\\n\r\x85\u2028\x00 é/", "id", "{id}", "${SEATRIAL_A}", "\nlab: true", "1e3", "no", "<<"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
values = st.recursive(
    texts | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
VISIT = har(entry("POST /orders", {"a": 1}, {"id": 4}, headers={"X-A": "b"}), entry("GET /orders/4"))


@given(values)
def test_a_literal_is_sent_as_it_was(value):
    assert filled(literal(value), {}) == value


@settings(max_examples=60)
@given(values, texts)
def test_text_stays_text(tmp_path_factory, value, text):
    body = {"content": {"application/json": {"example": [value]}}}
    document = openapi({"/a": {"post": {"requestBody": body}}, f"/{text}": {"delete": {}, "get": {}}})
    folder = tmp_path_factory.mktemp("draft")
    drafted = Drafted(folder, document)
    assert filled(drafted.all["post-a"]["steps"][0]["json"], {}) == [value]
    assert Drafted(folder, har(entry("POST /a", [value], headers={"X-A": text}))).all


@settings(max_examples=120)
@given(st.sampled_from([ORDERS, VISIT]), st.data(), values)
def test_a_damaged_file_gives_drafts_or_a_message(tmp_path_factory, document, data, value):
    document = json.loads(json.dumps(document))
    places = [(part, key) for _, part in mappings_in(document) for key in part]
    part, key = places[data.draw(st.integers(0, len(places) - 1))]
    part[key] = copy.deepcopy(value)
    with suppress(InputError):
        Drafted(tmp_path_factory.mktemp("draft"), document)
