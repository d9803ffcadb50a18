#!/usr/bin/env python3
"""Shows the requests to a language model, and takes its answers.

    answer next NAME            wait for the next request, and print it
    answer next NAME --whole    the same, with all the earlier turns of its conversation
    answer reply NAME < FILE    answer that request, then wait for the next

Exit status: 0 with a request, or when the run is over; 3 if none has come yet; 2 after a mistake.
"""

import argparse
import sys
import time
from pathlib import Path

OVER = "over"
NOT_YET = 3


def pending(folder: Path) -> Path | None:
    """Requests come one at a time, so only the last can lack a reply."""
    last = max(folder.glob("*.request"), default=None)
    return last if last and not last.with_suffix(".reply").exists() else None


def write_at_once(file: Path, text: str) -> None:
    """The other side never sees half of it."""
    partial = file.with_name(f"{file.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(file)


def show_next(folder: Path, seconds: float, *, whole: bool) -> int:
    deadline = time.monotonic() + seconds
    while not (folder / OVER).exists():
        if request := pending(folder):
            shown = request.with_suffix(".whole") if whole else request
            print(f"Request {int(request.stem)}. It is also in {folder.name}/{shown.name}.\n")
            print(shown.read_text(encoding="utf-8"))
            request.with_suffix(".shown").touch()
            return 0
        if time.monotonic() >= deadline:
            print(f"No request yet, and the run goes on. Wait again with: answer next {folder.name}")
            return NOT_YET
        time.sleep(0.2)
    print("The run is over. There are no more requests.")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="answer", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["next", "reply"])
    parser.add_argument("name")
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--wait", type=float, default=240, metavar="SECONDS", help="default: %(default)s")
    given = parser.parse_args()
    folder = Path(__file__).resolve().parent / given.name
    if not (given.name.isalnum() and folder.is_dir()):
        parser.error(f"no run is named {given.name}")
    if given.action == "reply" and not (folder / OVER).exists():
        request = pending(folder)
        if not request or not request.with_suffix(".shown").exists():
            parser.error(f"no request that you have seen awaits an answer. Run: answer next {given.name}")
        if not (text := sys.stdin.read().strip()):
            parser.error("give the answer on standard input")
        write_at_once(request.with_suffix(".reply"), text)
    return show_next(folder, given.wait, whole=given.whole)


if __name__ == "__main__":
    sys.exit(main())
