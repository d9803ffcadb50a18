"""Tells agents apart by their system prompts and tools, since no framework sends the caller's name."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product

from seatrial.agents.topology.roles import (
    UNNAMED,
    differing_words,
    first_words_in,
    roles_in,
    title_in,
    without,
)
from seatrial.agents.wire.http import Call, Handler, Reply
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.types import Prompt
from seatrial.core.documents import free_name
from seatrial.core.plan import Frozen

ALIKE = 0.8
MOST_COMPARED = 50
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z']{0,14}[.,:;!?]?")
OLD_NAMES = (
    "The agents have the names that release 0.1.0 gave them, since the plan, the baseline or --only uses {}. "
    "Those names can merge agents, so write the file anew."
)


class KnownAgent(Frozen):
    name: str
    prompt: str
    tools: tuple[str, ...]
    from_inputs: tuple[str, ...] = ()
    """The words that tasks put into roles, as into CrewAI's "{topic} Researcher". They name no agent."""

    def likeness(self, other: "KnownAgent") -> float:
        return _likeness(self.prompt, other.prompt)


def _likeness(text: str, other: str) -> float:
    mine, theirs = (set(re.findall(r"[^\W\d]+", one.lower())) for one in (text, other))
    return len(mine & theirs) / len(mine | theirs) if mine | theirs else 1.0


def agents_named_in(targets: Iterable[str]) -> set[str]:
    parts = (target.partition("/") for target in targets)
    return {name for kind, _, names in parts if kind in ("Agent", "Link") for name in names.split("->")} - {
        "*"
    }


class AgentIdentifier:
    def __init__(
        self,
        names: Mapping[str, str],
        agents: Sequence[KnownAgent] = (),
        *,
        in_use: Collection[str] = (),
        has_old_names: bool = False,
    ) -> None:
        """`names` come from the user. Each maps to a text that only that agent's system prompt has.

        The names `in_use` are those that the user's files or flags already have.
        """
        self._names, self.agents, self._in_use = names, list(agents), set(in_use)
        self.has_old_names = has_old_names
        self._from_inputs = tuple(sorted({text for agent in agents for text in agent.from_inputs}))

    def _user_given_name(self, prompt: Prompt) -> str:
        return next((name for name, text in self._names.items() if text in prompt.system), "")

    def name_of(self, prompt: Prompt) -> str:
        if given := self._user_given_name(prompt):
            return given
        seen = self._agent_of(prompt)
        known = [
            agent for agent in self.agents if agent.name not in self._names and self._are_one(agent, seen)
        ]
        if known:
            return max(known, key=seen.likeness).name
        # With no survey, as in `seatrial proxy`, an agent answers to any name that a survey could give it.
        possible = (*first_words_in(prompt.system), *roles_in(prompt.system))
        return next((name for name in possible if name in self._in_use and not self.agents), seen.name)

    async def layer(self, call: Call, onward: Handler) -> Reply:
        if request := ModelCall.of(call):
            call.agent = self.name_of(request.prompt)
        return await onward(call)

    def learn(self, prompts: Iterable[Prompt], inputs: Sequence[str] = ()) -> list[str]:
        """Names the agents that sent these prompts for tasks with these inputs. Returns warnings."""
        prompts = list(prompts)
        self._from_inputs = _words_from_inputs(prompts, inputs)
        warnings = self._name_all(prompts)
        if missing := self._in_use - {agent.name for agent in self.agents}:
            old = AgentIdentifier(self._names, has_old_names=True)
            old_warnings = old._name_all(prompts)
            if found := sorted(missing & {agent.name for agent in old.agents}):
                self.agents, self.has_old_names, self._from_inputs = old.agents, True, ()
                return [*old_warnings, OLD_NAMES.format(f"Agent/{found[0]}")]
        return warnings

    def _name_all(self, prompts: Sequence[Prompt]) -> list[str]:
        wordings: dict[str, set[str]] = {}
        every = {self._roles(prompt.system) for prompt in prompts}
        for prompt in prompts:
            seen, given = self._agent_of(prompt), self._user_given_name(prompt)
            taken = {agent.name for agent in self.agents}
            if given and given not in taken:
                self.agents.append(seen.model_copy(update={"name": given}))
            elif not given and not any(
                self._are_one(m, seen) and m.name not in self._names for m in self.agents
            ):
                role = _own_role(self._roles(prompt.system), every)
                free = free_name(role, {*taken, *self._names})
                self.agents.append(seen.model_copy(update={"name": free}))
            if not given:
                wordings.setdefault(self.name_of(prompt), set()).add(self._fixed_part(seen.prompt))
        results = (one.text for prompt in prompts for one in prompt.of("tool"))
        data = {word for text in set(results) for word in _words(text)}
        alike = [
            f"Agent/{name} has {len(prompts)} system prompts that look alike, and may be several agents. "
            "Tell them apart under agents.names."
            for name, prompts in wordings.items()
            if not all(_differ_by_data(min(prompts), other, data) for other in prompts)
        ]
        unseen = sorted(self._names.keys() - {agent.name for agent in self.agents})
        return (
            alike
            + self._of_the_unnamed()
            + [f"agents.names: no system prompt has the text given for {name}." for name in unseen]
        )

    def _of_the_unnamed(self) -> list[str]:
        """Only plain words are quoted, since a prompt may hold a key."""
        unnamed = [
            one
            for one in self.agents
            if one.name not in self._names and self._roles(one.prompt) == (UNNAMED,)
        ]
        if len(unnamed) < 2:
            return []
        openings = (" ".join(filter(_PLAIN_WORD.fullmatch, one.prompt.split()[:8])) for one in unnamed)
        listed = "; ".join(
            f'Agent/{one.name} is "{text}..."' for one, text in zip(unnamed, openings, strict=True)
        )
        return [f"Some prompts state no role: {listed}. Name them under agents.names."]

    def unique_prompt_text(self, name: str) -> str:
        """A sentence of this agent's system prompt that no other agent's has. Empty if there is none."""
        if name in self._names:
            return self._names[name]
        others = [agent.prompt for agent in self.agents if agent.name != name]
        own = next(agent.prompt for agent in self.agents if agent.name == name)
        breaks = "|".join((r"(?<=[.!?])\s|\n|\d+", *map(re.escape, self._from_inputs)))
        sentences = (sentence.strip() for sentence in re.split(breaks, own))
        return next((s[:120] for s in sentences if len(s) > 8 and not any(s[:120] in o for o in others)), "")

    def _fixed_part(self, system: str) -> str:
        return without(system, self._from_inputs) if self._from_inputs and title_in(system) else system

    def _roles(self, system: str) -> tuple[str, ...]:
        system = self._fixed_part(system)
        return (first_words_in(system) if self.has_old_names else roles_in(system)) or (UNNAMED,)

    def _agent_of(self, prompt: Prompt) -> KnownAgent:
        name = self._roles(prompt.system)[0]
        tools = tuple(sorted(prompt.tools))
        return KnownAgent(name=name, prompt=prompt.system, tools=tools, from_inputs=self._from_inputs)

    def _are_one(self, known: KnownAgent, seen: KnownAgent) -> bool:
        """A prompt may hold a date or the task, so similar prompts count as the same."""
        roles = self._roles(known.prompt)
        # An app may withhold the tools to get a final answer.
        has_withheld_tools = known.prompt and known.prompt == seen.prompt and not (known.tools and seen.tools)
        if has_withheld_tools and not self.has_old_names:
            return True
        if known.tools != seen.tools or roles != self._roles(seen.prompt):
            return False
        return known.likeness(seen) >= (ALIKE if roles == (UNNAMED,) else ALIKE / 2)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+(?:-\w+)*", text.lower()))


def _differ_by_data(system: str, other: str, data: Collection[str]) -> bool:
    """One agent's prompt may hold its state: an id or a tool's result, where another has a placeholder."""
    if re.sub(r"\d+", "", system) == re.sub(r"\d+", "", other):
        return True
    mine, theirs = _words(system), _words(other)
    own = sorted((mine - theirs, theirs - mine), key=len)
    is_data = [[word in data or bool(re.search(r"\d", word)) for word in words] for words in own]
    return bool(roles_in(system)) and any(2 * sum(flags) > len(flags) for flags in is_data)


def _words_from_inputs(prompts: Sequence[Prompt], inputs: Sequence[str]) -> tuple[str, ...]:
    """Finds roles that differ only by words of which each is in some task, and no task has both."""
    distinct = {(one.system, tuple(sorted(one.tools))): title_in(one.system) for one in prompts}
    titled = [(system, tools, title) for (system, tools), title in distinct.items() if title]
    tasks, found = [text.casefold() for text in inputs], set[str]()

    def tasks_with(words: str) -> set[int]:
        return {number for number, text in enumerate(tasks) if words and words.casefold() in text}

    for (system, tools, title), (other, other_tools, other_title) in product(titled[:MOST_COMPARED], titled):
        own = differing_words(title, other_title)
        if tools != other_tools or not all(own) or found.issuperset(own):
            continue
        mine, theirs = map(tasks_with, own)
        if (
            mine
            and theirs
            and not mine & theirs
            and _likeness(without(system, own), without(other, own)) >= ALIKE
        ):
            found.update(own)
    return tuple(sorted(found))


def _own_role(roles: tuple[str, ...], every: Collection[tuple[str, ...]]) -> str:
    """The first that no other agent has, since a framework may give them all the same one first."""
    others = {role for other in every if other != roles for role in other}
    return next((role for role in roles if role not in others), roles[0])
