import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seatrial.agents.proxy.inside import ToolRuns
from seatrial.agents.topology.bypass import bypass_notes


def notes_for(folder, files=(), hosts=(), *, is_watched=True):
    for name, text in dict(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    report = ToolRuns()
    for host in hosts:
        report.note_host({"host": host, "how": "lookup"})
    return " ".join(bypass_notes([report], folder, ["OPENAI_BASE_URL"], is_watched=is_watched))


@pytest.mark.parametrize(
    ("host", "is_provider"),
    [
        ("api.groq.com", True),
        ("API.Mistral.ai.", True),
        ("eu.api.openai.com", True),
        ("bedrock-runtime.eu-west-1.amazonaws.com", True),
        ("us-central1-aiplatform.googleapis.com", True),
        ("shop.openai.azure.com", True),
        ("s3.eu-west-1.amazonaws.com", False),
        ("api.x.com", False),
        ("api.openai.com.example.org", False),
        ("openaipublic.blob.core.windows.net", False),
    ],
)
def test_only_a_providers_host_is_warned_of(tmp_path, host, is_provider):
    assert bool(notes_for(tmp_path, hosts=[host])) == is_provider


GROQ = 'new OpenAI({baseURL: "https://key@api.groq.com/openai/v1"})'
GATEWAY = "OPENAI_BASE_URL=https://gateway.example/v1"


@pytest.mark.parametrize(
    ("files", "evidence"),
    [
        ({"src/a.ts": f"\n{GROQ}"}, "src/a.ts:2 names api.groq.com."),
        (
            {"a.mjs": 'import { Mistral } from "@mistralai/mistralai";'},
            "a.mjs:1 imports @mistralai/mistralai",
        ),
        ({"a.go": "", ".env": "LLM=https://api.x.ai/v1"}, "LLM in a .env file names api.x.ai"),
        ({"a.js": "dotenv.config({override: true})", ".env": GATEWAY}, "override OPENAI_BASE_URL"),
        ({"a.js": f"first(process.env.OPENAI_BASE_URL);\n{GROQ}"}, "a.js:2"),
        ({f"{n}.js": GROQ for n in range(5)}, "and 2 more"),
        ({"a.js": "dotenv.config()", ".env": "OPENAI_BASE_URL=https://api.openai.com/v1"}, ""),
        ({"a.js": 'url = process.env.OPENAI_BASE_URL ??\n  "https://api.openai.com/v1"'}, ""),
        ({"a.js": f"// {GROQ}\n/*\n * {GROQ}\n */"}, ""),
        (dict.fromkeys(["node_modules/a/a.js", "README.md", "a.test.ts", "tests/a.js", "a.py"], GROQ), ""),
    ],
)
def test_the_source_is_evidence_for_other_languages(tmp_path, files, evidence):
    notes = notes_for(tmp_path, files)
    assert evidence in notes if evidence else not notes
    assert "key@" not in notes


def test_python_that_is_not_watched_is_read_and_a_pipe_is_not(tmp_path):
    os.mkfifo(tmp_path / "pipe.py")
    assert "a.py:1 names api.groq.com" in notes_for(tmp_path, {"a.py": GROQ}, is_watched=False)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.binary(max_size=200))
def test_other_lines_hide_nothing(tmp_path_factory, noise):
    folder = tmp_path_factory.mktemp("app")
    (folder / "a.js").write_bytes(noise + f"\n{GROQ}\n".encode() + noise)
    assert "names api.groq.com" in notes_for(folder)
