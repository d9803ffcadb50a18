"""Reads a Dockerfile far enough to find the images that it uses, and writes it again with others."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from seatrial.core.errors import InputError

_DIRECTIVE = re.compile(r"\s*#\s*(syntax|escape|check)\s*=\s*(.*?)\s*", re.IGNORECASE)
_WORD = r"""(?:"(?:\\.|[^"])*"|'[^']*'|\\.|\S)+"""
_HEREDOC = re.compile(r"""\d*<<(-?)["']?([^<"'\s]+)["']?""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?:(:?[-+])((?:[^{}]|\{[^{}]*\})*))?\})")
_FROM_FLAG = re.compile(r"""(^--from=["']?|^--mount=(?:.*,)?["']?from=)([^,"']+)""")
_PLATFORM = {"PLATFORM": "linux/amd64", "OS": "linux", "ARCH": "amd64", "VARIANT": ""}


@dataclass(frozen=True)
class Instruction:
    keyword: str
    flags: tuple[str, ...]
    rest: str
    """With the lines of its here-documents."""

    def __str__(self) -> str:
        return " ".join((self.keyword, *self.flags, self.rest))


@dataclass
class Stage:
    flags: tuple[str, ...]
    base: str
    name: str
    steps: list[Instruction] = field(default_factory=list)


class Dockerfile:
    def __init__(self, text: str, args: Mapping[str, str], target: str = "") -> None:
        lines = re.split(r"\r?\n", text.removeprefix("\ufeff"))
        self._args = dict(args)
        self._directives: dict[str, str] = {}
        while lines and (directive := _DIRECTIVE.fullmatch(lines[0])):
            self._directives[directive[1].lower()] = directive[2]
            del lines[0]
        self._preamble: list[Instruction] = []
        self._stages: list[Stage] = []
        self._values = {f"{side}{k}": v for side in ("BUILD", "TARGET") for k, v in _PLATFORM.items()}
        for step in _instructions(lines, self._directives.get("escape", "\\")):
            if step.keyword == "FROM":
                self._stages.append(self._stage(step))
            elif self._stages:
                self._stages[-1].steps.append(step)
            else:
                self._preamble.append(step)
                self._declare(step, args)
        if not self._stages:
            raise InputError("it has no FROM")
        last = self.position(target, len(self._stages)) if target else len(self._stages) - 1
        if last is None:
            raise InputError(f"it has no stage {target}")
        self._last, self._needed = last, self._needed_by(last)

    @property
    def frontend(self) -> str:
        """The image that `# syntax=` has a builder pull."""
        return self._directives.get("syntax", "")

    def images(self) -> list[str]:
        """What the target's stages start from or copy from."""
        used = ((name, at) for at in sorted(self._needed) for name in self._used_by(at))
        return list(dict.fromkeys(name for name, at in used if self._is_an_image(name, at)))

    @property
    def arguments(self) -> dict[str, str]:
        """Those that are declared before the first stage, and those that were given."""
        return self._values | self._args

    @property
    def needed_stages(self) -> list[int]:
        return sorted(self._needed)

    def steps_of(self, stage: int | None = None) -> list[tuple[int, Instruction]]:
        """A stage's steps, after those of the stages that it starts from. Each comes with its own stage."""
        steps: list[tuple[int, Instruction]] = []
        at: int | None = self._last if stage is None else stage
        while at is not None:
            steps = [(at, step) for step in self._stages[at].steps] + steps
            at = self.position(self._stages[at].base, at)
        return steps

    def rewritten(
        self,
        images: Mapping[str, str],
        *,
        keep_frontend: bool = True,
        variables: Mapping[str, str] | None = None,
        mounts: Sequence[str] = (),
    ) -> str:
        """It ends with the target, and uses `images` in place of their keys.

        Each RUN gets `variables` and `mounts`, and the result keeps neither.
        """
        lines = [f"# {k}={v}" for k, v in self._directives.items() if keep_frontend or k != "syntax"]
        lines += map(str, self._preamble)
        for at, stage in enumerate(self._stages[: max(self._needed) + 1]):

            def renamed(name: str, at: int = at) -> str:
                return images.get(name, name) if self._is_an_image(name, at) else name

            label = f" AS {stage.name}" if stage.name else ""
            if at not in self._needed:
                # It stays, since stages can be named by number. Some builders would pull its base.
                lines.append(f"FROM scratch{label}")
                continue
            lines.append(" ".join(("FROM", *stage.flags, renamed(stage.base))) + label)
            lines += (f"ARG {name}={value}" for name, value in (variables or {}).items())
            for step in stage.steps:
                # --link only helps BuildKit's cache, and older builders refuse it.
                flags = [self._renamed_in(f, renamed) for f in step.flags if f.partition("=")[0] != "--link"]
                lines.append(str(replace(step, flags=(*(mounts if step.keyword == "RUN" else ()), *flags))))
        return "\n".join(lines) + "\n"

    def _declare(self, step: Instruction, args: Mapping[str, str]) -> None:
        for word in re.findall(_WORD, step.rest) if step.keyword == "ARG" else ():
            name, equals, default = word.partition("=")
            if name in args:
                self._values[name] = args[name]
            elif equals:
                self._values[name] = self._expanded(default)

    def _expanded(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            given, operator = self._values.get(found[1] or found[2]), found[3] or ""
            is_set = bool(given) if operator.startswith(":") else given is not None
            if operator.endswith("+"):
                return self._expanded(found[4]) if is_set else ""
            return self._expanded(found[4]) if operator and not is_set else given or ""

        return _VARIABLE.sub(value, re.sub("[\"']", "", text))

    def _stage(self, step: Instruction) -> Stage:
        words = step.rest.split()
        if len(words) != 1 and not (len(words) == 3 and words[1].upper() == "AS"):
            raise InputError(f"cannot read `{step}`")
        return Stage(step.flags, self._expanded(words[0]), words[2].lower() if words[1:] else "")

    def position(self, name: str, before: int) -> int | None:
        """Of the stage with that name or number, among those before another."""
        earlier = enumerate(self._stages[:before])
        return next((at for at, stage in earlier if name and name.lower() in (stage.name, str(at))), None)

    def _is_an_image(self, name: str, at: int) -> bool:
        return name != "scratch" and self.position(name, at) is None

    def _used_by(self, at: int) -> Iterator[str]:
        yield self._stages[at].base
        for step in self._stages[at].steps:
            yield from (self._expanded(found[2]) for flag in step.flags if (found := _FROM_FLAG.match(flag)))

    def _needed_by(self, at: int) -> set[int]:
        earlier = {self.position(name, at) for name in self._used_by(at)}
        return {at}.union(*(self._needed_by(one) for one in earlier if one is not None))

    def _renamed_in(self, flag: str, renamed: Callable[[str], str]) -> str:
        return _FROM_FLAG.sub(lambda found: found[1] + renamed(self._expanded(found[2])), flag)


def _instructions(lines: list[str], escape: str) -> Iterator[Instruction]:
    remaining, text = iter(lines), ""
    for line in remaining:
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line.rstrip().endswith(escape):
            text += line.rstrip().removesuffix(escape)
            continue
        yield _instruction(text + line, remaining)
        text = ""
    if text.strip():
        yield _instruction(text, remaining)


def _instruction(text: str, following: Iterator[str]) -> Instruction:
    keyword, rest = [*text.split(None, 1), ""][:2]
    flags = []
    while flag := re.match(rf"(--{_WORD})\s+", rest):
        flags.append(flag[1])
        rest = rest[flag.end() :]
    rest = rest.rstrip()
    if keyword.upper() in ("RUN", "COPY", "ADD", "ONBUILD"):
        words = re.findall(
            _WORD, re.sub(r"""(?<=\s)(<<-?)\s+(?=["']?[A-Za-z_]+["']?(\s*[>|]|$))""", r"\1", rest)
        )
        for heredoc in filter(None, map(_HEREDOC.fullmatch, words)):
            for line in following:
                rest += f"\n{line}"
                if (line.lstrip("\t") if heredoc[1] else line) == heredoc[2]:
                    break
            else:
                raise InputError(f"its here-document {heredoc[2]} has no end")
    return Instruction(keyword.upper(), tuple(flags), rest)
