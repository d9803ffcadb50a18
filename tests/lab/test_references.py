import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatrial.lab.references import parse

DIGEST = "sha256:" + "a" * 64


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("nginx", "docker.io/library/nginx:latest"),
        ("index.docker.io/nginx:1.27", "docker.io/library/nginx:1.27"),
        ("grafana/k6:1.2.3", "docker.io/grafana/k6:1.2.3"),
        ("localhost/api", "localhost/api:latest"),
        ("localhost:5000/a/b_c", "localhost:5000/a/b_c:latest"),
        (f"redis:7@{DIGEST}", f"docker.io/library/redis@{DIGEST}"),
    ],
)
def test_each_image_has_one_spelling(text, spelling):
    assert str(parse(text)) == spelling


@pytest.mark.parametrize("text", ["", "Nginx", "a b", "a::1", "a:", "a@sha256:12", "/a", "a.io/", "${IMAGE}"])
def test_what_no_runtime_accepts_is_invalid(text):
    assert parse(text) is None


@given(st.text("ab1./:-_", max_size=12))
def test_a_spelling_reads_back_as_itself(text):
    reference = parse(text)
    assert reference is None or parse(str(reference)) == reference
