"""Counts the input tokens of whole cycles, with a real tokenizer and the scripted model.

    python -m benchmarks.llm.tokens [--lab] examples/nginx DIR...

Each app is run with the tools off, and then on. Each request is counted whole, as JSON, with its schemas.
The tokenizer is downloaded from Hugging Face.
"""

import argparse
import os
import sys
from itertools import product

from tokenizers import Tokenizer

from benchmarks.llm.__main__ import run
from benchmarks.llm.endpoint import serve
from benchmarks.llm.scripted import diligent
from seatrial.llm.exchange_log import saved_exchanges


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("apps", nargs="+")
    parser.add_argument("--lab", action="store_true", help="otherwise the simulator, with --assume worst")
    parser.add_argument("--tokenizer", default="openai-community/gpt2")
    given = parser.parse_args()
    tokenizer = Tokenizer.from_pretrained(given.tokenizer).compile()
    with serve(diligent, lambda text: len(tokenizer.encode(text).ids)) as endpoint:
        os.environ.update(endpoint.environment)
        for app, flag in product(given.apps, ("--no-tools", "--tools")):
            record = run(app, "openai-chat:scripted", flag, lab=given.lab)
            phases = ", ".join(f"{name} {phase['input_tokens']}" for name, phase in record["phases"].items())
            requests = sum(phase["requests"] for phase in record["phases"].values())
            calls = sum(len(one.calls) for one in saved_exchanges(record["folder"]).values())
            print(
                f"{app} {flag}: {record['cost']['input_tokens']} input tokens in {requests} requests, "
                f"with {calls} calls of tools ({phases})"
            )
    return 0


if __name__ == "__main__":
    sys.exit(main())
