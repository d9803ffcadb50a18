"""The relay's reading of HTTP, with no network."""

import asyncio
import io
import math
import time

from hypothesis import given
from hypothesis import strategies as st

from seatrial.core.concurrency import background
from seatrial.kube.cluster.injectors.scripts.relay import Relay, _Connection

BAD = b"GET /bad/x HTTP/1.1\r\nHost: a\r\n\r\n"
bodies = st.lists(st.sampled_from([BAD, b"\r\n", b"0", b"\xff"]), max_size=4)


@st.composite
def good_requests(draw):
    head, parts = (
        draw(st.sampled_from([b"POST /ok", b"PUT /ok?next=/bad", b"POST http://a/ok"])),
        draw(bodies),
    )
    if draw(st.booleans()):
        chunks = b"".join(b"%x;x=y\r\n%s\r\n" % (len(part), part) for part in parts)
        trailer = draw(st.sampled_from([b"", b"Sum: 1\r\n"]))
        return b"%s HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\n%s0\r\n%s\r\n" % (head, chunks, trailer)
    return b"%s HTTP/1.0\r\ncontent-length:%d\r\n\r\n%s" % (head, len(b"".join(parts)), b"".join(parts))


def relayed(data, size):
    """What goes on to the server, and what the relay answers itself, when the data comes in such pieces."""

    async def run():
        relay, reader, answer = (
            Relay({"kind": "http-error", "path": "/bad", "status": 502}),
            asyncio.StreamReader(),
            io.BytesIO(),
        )
        relay.until = math.inf

        async def send():
            for at in range(0, len(data), size):
                reader.feed_data(data[at : at + size])
                await asyncio.sleep(0)
            reader.feed_eof()

        sending = asyncio.create_task(send())
        passed = b"".join([chunk async for chunk in relay._http_requests(reader, _Connection("", answer))])
        await sending
        return passed, answer.getvalue()

    return asyncio.run(run())


@given(st.lists(good_requests(), max_size=3), st.integers(1, 200))
def test_only_the_request_with_the_path_is_answered(requests, size):
    good = b"".join(requests)
    assert relayed(good, size) == (good, b"")
    passed, answer = relayed(good + BAD, size)
    assert (passed, answer[:12]) == (good, b"HTTP/1.1 502")


@given(
    st.sampled_from([b"*1\r\n", b"PING\r\n", b"Q", b"GET key\r\n", b"PRI * HTTP/2.0\r\n", b"\x16\x03"]),
    st.binary(),
    st.integers(1, 9),
)
def test_another_protocol_passes_untouched(start, rest, size):
    assert relayed(start + rest, size) == (start + rest, b"")


async def test_the_relay_knows_when_it_was_starved():
    relay = Relay({"kind": "network-delay"})
    relay.until = math.inf
    async with background(relay.watch_itself()):
        await asyncio.sleep(0)
        time.sleep(0.7)
        await asyncio.sleep(0.05)
    assert relay.lag > 0.5
