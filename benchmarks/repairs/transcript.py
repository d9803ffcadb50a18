"""A Chat Completions request as text, for whoever answers in the model's place."""

import json

TO_CALL_TOOLS = 'To call tools, answer with only {"tool_calls": [{"name": NAME, "arguments": {...}}, ...]}.'


def rendered(body: dict, earlier: dict | None = None) -> str:
    """Leaves out what `earlier`, the last request of the same conversation, has shown."""
    messages, before = body["messages"], earlier["messages"] if earlier else []
    start = shared_turns(messages, before)
    parts = ["A new conversation."]
    if earlier and start == len(before):
        parts = ["The conversation goes on. The turns up to your last answer are as they were."]
        if messages[start:] and messages[start]["role"] == "assistant":
            start += 1
    elif earlier:
        parts = [f"The conversation goes on. Its first {start} turns are as they were, and the rest is now:"]
    for key, title in (("tools", "tools"), ("tool_choice", "tool choice"), ("response_format", "schema")):
        if body.get(key) != (earlier or {}).get(key):
            parts.append(f"=== {title}\n{json.dumps(body.get(key), ensure_ascii=False)}")
            if key == "tools" and body.get(key):
                parts.append(TO_CALL_TOOLS)
    return "\n\n".join([*parts, *map(_turn, messages[start:])])


def opening_of(body: dict) -> list[dict]:
    """The turns before the first answer. All the requests of one conversation have the same."""
    roles = [message["role"] for message in body["messages"]]
    return body["messages"][: [*roles, "assistant"].index("assistant")]


def shared_turns(one: list, other: list) -> int:
    """How many are the same at the start of both."""
    pairs = list(zip(one, other, strict=False))
    return next((number for number, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))


def _turn(message: dict) -> str:
    content = message.get("content") or ""
    texts = [content] if isinstance(content, str) else [part["text"] for part in content]
    calls = [json.dumps(call, ensure_ascii=False) for call in message.get("tool_calls") or ()]
    title = " ".join(filter(None, ["===", message["role"], message.get("tool_call_id")]))
    return "\n".join(filter(None, [title, *texts, *calls]))
