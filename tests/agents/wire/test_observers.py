from seatrial.agents.wire.http import Reply


async def test_observers_of_one_stream_share_its_body_and_are_told_from_the_inside_out():
    seen = []
    reply = Reply.of_events([b"one ", b"two"])
    for name in ("inner", "outer"):
        reply = reply.observed(lambda whole, ended, name=name: seen.append((name, whole.body, ended)))
    assert (await reply.whole()).body == b"one two"
    assert seen == [("inner", b"one two", True), ("outer", b"one two", True)]
    assert seen[0][1] is seen[1][1]
