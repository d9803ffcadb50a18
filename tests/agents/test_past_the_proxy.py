"""A Python app that calls a provider past the proxy is warned of. No such lookup leaves its process."""

from tests.agents.apps import CLERK, TASKS, write_app
from tests.commands import seatrial

# Hooks run in the order in which they were added, so Seatrial's sees the lookup before this stops it.
OFFLINE = """
from contextlib import suppress
def stop(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise OSError("no lookup may leave this process")
sys.addaudithook(stop)
"""
BOTH = """
import httpx2
for host in ("bedrock-runtime.us-east-1.amazonaws.com", "shop.example"):
    with suppress(OSError):
        socket.getaddrinfo(host, 443)
mock = httpx2.MockTransport(lambda request: httpx2.Response(200))
with httpx2.Client(transport=mock, trust_env=False) as client:
    client.post("https://user:secret@gateway.example/v1/chat/completions")
    client.post("https://shop.example/orders")
    client.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions")
"""


def survey(tmp_path, code):
    app = write_app(tmp_path, OFFLINE + code, command=["{python}", "app.py"], tasks=TASKS[:1], at_once=1)
    outcome = seatrial("survey", app)
    return outcome.status, " ".join((outcome.out + outcome.err).split())


def test_calls_beside_those_through_the_proxy_bring_a_warning(tmp_path):
    status, said = survey(tmp_path, BOTH + CLERK)
    assert status == 0
    assert "it sent one to gateway.example, and looked up bedrock-runtime.us-east-1.amazonaws.com. No" in said


def test_an_app_that_fails_for_it_is_told_the_host(tmp_path):
    status, said = survey(tmp_path, 'socket.getaddrinfo("api.groq.com", 443)')
    assert status == 3
    assert "it looked up api.groq.com" in said
