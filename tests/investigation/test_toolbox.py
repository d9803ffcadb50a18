"""The toolbox, and the tools that read source."""

import asyncio
import random
import re

import pytest

from seatrial.core.errors import InputError, OutOfMoney, SeatrialError
from seatrial.investigation.source_secrets import hide_in_source
from seatrial.investigation.toolbox import LONGEST_RESULT, Arguments, Tool, Toolbox
from seatrial.investigation.tools.source import SourceReader

SECRET = "opensesame-42"


def scrub(text):
    return text.replace(SECRET, "[secret]")


def call(toolbox, name, **arguments):
    return asyncio.run(toolbox.call(name, arguments))


def reading(files):
    return Toolbox(SourceReader(lambda: files, scrub).tools(), scrub)


def giving(result):
    async def run(_):
        if isinstance(result, Exception):
            raise result
        return result

    return Toolbox(
        [Tool(name="it", description="", arguments=Arguments, run=run, for_the_rest="Ask again.")], scrub
    )


def test_a_long_result_is_scrubbed_before_it_is_cut():
    result = call(giving("x" * (LONGEST_RESULT - 8) + SECRET + "y" * 100), "it")
    assert SECRET[:8] not in result
    assert result.endswith(
        f"[Cut after {LONGEST_RESULT:,} of {LONGEST_RESULT + 100:,} characters. Ask again.]"
    )


def test_a_failure_is_a_refusal_unless_it_must_end_the_run():
    with pytest.raises(InputError, match=r"^no answer to \[secret]$"):
        call(giving(SeatrialError(f"no answer to {SECRET}")), "it")
    with pytest.raises(OutOfMoney):
        call(giving(OutOfMoney()), "it")


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("read_sorce", {}, "did you mean read_source"),
        ("read_source", {}, "file: Field required"),
        ("read_source", {"file": "a/app.py", "line": 1}, "unknown field"),
        ("read_source", {"file": "a/ap.py"}, "did you mean a/app.py"),
        ("read_source", {"file": "../a/app.py"}, "not a file of the source"),
        ("read_source", {"file": "a/app.py", "from_line": 3}, "has only 2 lines"),
        ("list_source", {"under": "b"}, "the source has a"),
        ("search_source", {"texts": [""]}, "at least 1 character"),
    ],
)
def test_each_refusal_gives_its_reason(name, arguments, words):
    with pytest.raises(InputError, match=words):
        call(reading({"a/app.py": "one\ntwo\n"}), name, **arguments)


def test_a_search_cannot_spell_out_a_secret():
    toolbox = reading({"app.py": f"import os\nlogin('{SECRET}')\n"})
    assert call(toolbox, "search_source", texts=["LOGIN("]) == "app.py:2: login('[secret]')"
    assert call(toolbox, "search_source", texts=[SECRET[:4]]) == "No line matches."


@pytest.mark.parametrize("seed", range(10))
def test_the_pages_of_a_file_join_to_its_exact_text(seed):
    draw = random.Random(seed)
    text = "".join(draw.choices(["word " * 40, "\n", "\r\n", "\f", "é", "\t"], k=draw.randrange(1, 3000)))
    toolbox, pages, line = reading({"notes.txt": text}), [], 1
    while line:
        page = call(toolbox, "read_source", file="notes.txt", from_line=line).partition("\n")[2]
        rest = re.search(r"\[For the rest, read from_line (\d+)\.]$", page)
        pages.append(page[: rest.start()] if rest else page)
        line = rest and int(rest[1])
    assert "".join(pages) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.py", "cache_key = order.id\ntoken = fetch_token()\n"),
        ("app.py", 'post(url, headers={"Idempotency-Key": order_id}, auth=login)\n'),
        (
            "app.js",
            "const authHeader = req.headers.authorization; // it's needed\nlet token = await get();\n",
        ),
        ("main.go", "token := os.Getenv(name)\n"),
    ],
)
def test_code_that_only_names_a_credential_stays_readable(name, text):
    assert hide_in_source(name, text) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.py", 'password = "hunter2"'),
        ("app.py", "SECRET_KEY = b'hunter2'"),
        ("app.py", 'connect("host=db password=hunter2")'),
        ("app.py", 'URL = "postgres://app:hunter2@db/shop"'),
        ("app.py", "x = 1  # password: hunter2"),
        ("app.py", 'CONFIG = """\nuser: app\npassword: hunter2\n"""'),
        ("app.js", "const config = {password: 'hunter2'};"),
        ("app.js", "/*\n password=hunter2\n*/"),
        ("app.js", "const dsl = `\npassword=hunter2`;"),
        ("app.py", 'password: str = "hunter2"'),
        ("app.py", 'os.environ.get("DB_PASSWORD", "hunter2")'),
        ("app.js", "process.env.API_TOKEN || 'hunter2'"),
        ("main.go", 'password := "hunter2"'),
        ("app.py", 'app.config["SECRET_KEY"] = "hunter2"'),
        ("app.py", 'DB_PASSWORD: Final[str] = "hunter2"'),
        ("app.py", 'db_password: str | None = "hunter2"'),
        ("app.py", 'db_password: SecretStr = SecretStr("hunter2")'),
        ("app.py", 'password: str = Field(default="hunter2")'),
        ("main.go", 'const dbPassword string = "hunter2"'),
        ("Dockerfile", "FROM python\nENV DB_PASSWORD hunter2"),
        ("run.sh", "PASSWORD=hunter2"),
        ("settings.yaml", "password: hunter2"),
    ],
)
def test_a_credential_in_source_is_hidden(name, text):
    hidden = hide_in_source(name, text)
    assert "[secret]" in hidden
    assert "hunter2" not in hidden
