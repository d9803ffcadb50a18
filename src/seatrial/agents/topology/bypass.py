"""Warns of calls to a language model that seem to go past the proxy, and so meet no fault."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from seatrial.agents.proxy import env_files
from seatrial.agents.proxy.inside import ToolRuns

MOST_FILES = 5000
LARGEST = 1 << 18
MOST_NAMED = 3
SEEN = (
    "The app seems to call a language model past the proxy: it {}. No fault or guard was tried on such calls."
)
SUSPECTED = "The app may call a language model past the proxy: {}. No fault or guard is tried on such calls."
HOW = (
    " Have each client take its address from a variable that Seatrial sets, such as OPENAI_BASE_URL, and "
    "load .env without override."
)
_PROVIDER = re.compile(
    r"(?<![\w.-])(?:"
    r"(?:\w+\.)?api\.openai\.com|api\.(?:anthropic|groq|deepseek|cohere|sarvam)\.(?:com|ai)"
    r"|api\.(?:mistral|x|together|fireworks|perplexity|cerebras|sambanova|moonshot|z)\.(?:ai|xyz|cn)"
    r"|codestral\.mistral\.ai|openrouter\.ai|api\.deepinfra\.com|integrate\.api\.nvidia\.com"
    r"|(?:router|api-inference)\.huggingface\.co|models\.github\.ai|ai-gateway\.vercel\.sh"
    r"|dashscope(?:-\w+)?\.aliyuncs\.com"
    r"|(?:generativelanguage|(?:[\w-]{1,63}-)?aiplatform)\.googleapis\.com"
    r"|[\w-]{1,63}\.(?:openai|services\.ai|inference\.ai)\.azure\.com"
    r"|bedrock-(?:agent-)?runtime(?:-fips)?\.[\w-]+\.amazonaws\.com"
    r")(?![\w-]|\.\w)",
    re.IGNORECASE,
)
_SDK = re.compile(
    r"""["'](groq-sdk|cohere-ai|together-ai|@mistralai/mistralai|@aws-sdk/client-bedrock-runtime"""
    r"|@anthropic-ai/(?:bedrock|vertex)-sdk|@google-cloud/vertexai|@openrouter/[\w-]+"
    r"|@ai-sdk/(?:groq|mistral|amazon-bedrock|cohere|xai|deepseek|google-vertex|togetherai)"
    r"|@langchain/(?:groq|mistralai|aws|cohere|xai|deepseek|google-vertexai)"
    r"""|github\.com/aws/aws-sdk-go-v2/service/bedrockruntime)["']"""
)
"""Clients of providers that the proxy does not stand in for. They hold the address themselves."""
_OVERRIDE = re.compile(r"""\boverride["']?\s*[:=]\s*true|\bdotenv\.overload""", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)(?://|#).*|^\s*/?\*.*")
_SOURCE = re.compile(r"\.(?:[cm]?[jt]sx?|go|rb|java|kt|cs|rs|php|swift|exs?|sh)")
_NOT_THE_APP = re.compile(r"\..*|node_modules|vendor|dist|build|target|docs?|(?:__)?tests?(?:__)?")
_TEST = re.compile(r"^test_|[._](?:test|spec)\.")


def bypass_notes(
    reports: Iterable[ToolRuns], folder: Path, redirected: Collection[str], *, is_watched: bool
) -> list[str]:
    """`redirected` are the variables that point to the proxy.

    Python that `is_watched` reports its own calls, so its source, which shows less, is not read.
    """
    reports = list(reports)
    called = {host for one in reports for host in one.model_hosts}
    looked_up = {host for one in reports for host in one.looked_up if _PROVIDER.fullmatch(host)} - called
    seen = [
        f"{did} {', '.join(sorted(hosts))}"
        for did, hosts in (("sent one to", called), ("looked up", looked_up))
        if hosts
    ]
    notes = [SEEN.format(", and ".join(seen))] if seen else []
    if found := list(dict.fromkeys(_in_files(folder, redirected, is_watched))):
        more = f"; and {len(found) - MOST_NAMED} more" if len(found) > MOST_NAMED else ""
        notes.append(SUSPECTED.format("; ".join(found[:MOST_NAMED]) + more))
    return [*notes[:-1], notes[-1] + HOW] if notes else []


def _in_files(folder: Path, redirected: Collection[str], is_watched: bool) -> Iterator[str]:
    files, overrides = list(islice(_sources(folder, is_watched), MOST_FILES)), ""
    for file in files:
        lines = [_COMMENT.sub("", line) for line in _text_of(file).splitlines()]
        loads_env = any("dotenv" in line.lower() for line in lines)
        for number, line in enumerate(lines, 1):
            place = f"{file.relative_to(folder)}:{number}"
            # A default for a redirected variable is not used. A formatter may put it on the next line.
            if (host := _PROVIDER.search(line)) and not _is_default(
                lines[max(number - 2, 0) : number], redirected
            ):
                yield f"{place} names {host[0]}"
            if sdk := _SDK.search(line):
                yield f"{place} imports {sdk[1]}"
            if loads_env and _OVERRIDE.search(line):
                overrides = overrides or place
    for name, value in env_files.variables(folder) if files else ():
        if name in redirected and overrides:
            yield f"{overrides} lets a .env file override {name}"
        elif name not in redirected and (host := _PROVIDER.search(value)):
            yield f"{name} in a .env file names {host[0]}"


def _is_default(lines: list[str], redirected: Collection[str]) -> bool:
    is_continued = lines[0].rstrip().endswith(("||", "??", "{")) or lines[-1].lstrip().startswith(
        ("||", "??")
    )
    return any(name in line for line in (lines if is_continued else lines[-1:]) for name in redirected)


def _sources(folder: Path, is_watched: bool) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not _NOT_THE_APP.fullmatch(name) and not os.access(Path(parent, name, "pyvenv.cfg"), os.F_OK)
        )
        for file in (Path(parent, name) for name in sorted(names) if not _TEST.search(name)):
            if _SOURCE.fullmatch(file.suffix) or (file.suffix == ".py" and not is_watched):
                yield file


def _text_of(file: Path) -> str:
    with suppress(OSError):
        # Reading a named pipe could block.
        if file.is_file():
            with file.open(errors="replace") as stream:
                return stream.read(LARGEST)
    return ""
