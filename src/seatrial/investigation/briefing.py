"""What an investigator would ask for first, gathered beforehand, since each request repeats all before it."""

import json
from collections.abc import Iterable, Iterator, Sequence

from seatrial.core.finding import Attempt, Finding, Repair, keys_of
from seatrial.core.plan import Scenario, SteadyState
from seatrial.investigation import trial_text
from seatrial.investigation.context import KubeContext
from seatrial.investigation.journeys import journeys_in
from seatrial.investigation.tools.copy import last_of_each
from seatrial.kube.source.files import WorkloadSource

SOURCE_CHARACTERS = 40_000
LONGEST_SHOWN = 15_000
MOST_LISTED = 80
MOST_SCENARIOS = 4
MOST_LOGS = 2
LOG_LINES = 12
LONGEST_EDITS = 12_000
_NOT_CODE = (".lock", "-lock.json", "-lock.yaml", ".sum", ".md", ".svg", ".css", ".map", ".min.js", "LICENSE")


def code(context: KubeContext, subjects: Sequence[str]) -> Iterator[str]:
    """Each workload's ConfigMaps and files, in order: whole while there is room, and else by name."""
    texts: dict[str, str] = {}
    for subject in subjects:
        for manifest in context.system.workloads[subject].config_maps:
            texts[f"ConfigMap/{manifest.name}"] = context.text_of(manifest)
        if source := context.system.sources.of.get(subject):
            for name in _files_of(context, source):
                is_code = not (name.endswith(_NOT_CODE) or context.is_test(name))
                texts[context.source.describe(name)] = context.source.texts[name] if is_code else ""
    room, unshown = SOURCE_CHARACTERS, []
    for heading, text in texts.items():
        if 0 < len(text) <= min(room, LONGEST_SHOWN):
            room -= len(text)
            yield f"=== {heading}\n{text.rstrip()}"
        else:
            unshown.append(heading)
    if unshown:
        more = f"; and {len(unshown) - MOST_LISTED} more" if len(unshown) > MOST_LISTED else ""
        yield f"=== Not shown: {'; '.join(unshown[:MOST_LISTED])}{more}"


def _files_of(context: KubeContext, source: WorkloadSource) -> list[str]:
    """The shallowest first, since a program's entry point and its settings usually lie at the top."""
    names = (name for name in context.source.texts if source in context.system.sources.users_of(name))
    return sorted(names, key=lambda name: (name.count("/"), name))


def journeys(context: KubeContext) -> Iterator[str]:
    planned = journeys_in(context.attached.plan) if context.attached else {}
    for name, journey in (planned | context.system.settings.journeys).items():
        written = journey.model_dump(mode="json", exclude_defaults=True)
        yield f"Journey {name}: {json.dumps(context.secrets.shown(written))}"
    if optional := [name for name, one in context.settings.services.items() if one.optional]:
        yield f"The user marked these Services as optional: {', '.join(optional)}"


def findings(context: KubeContext, given: Sequence[Finding]) -> Iterator[str]:
    """Each with its advice, and then the first break of each of their scenarios."""
    runner = context.runner
    for finding in given:
        where = f" (in {finding.subject})" if finding.subject != finding.target else ""
        reading = f" Analysis: {finding.analysis}" if finding.analysis else ""
        yield f"Finding {finding.cause}:{where} {finding.explanation} Advice: {finding.advice}{reading}"
    # Every finding's first scenario comes before any finding's second.
    ranked = sorted((rank, name) for finding in given for rank, name in enumerate(finding.scenarios))
    names = list(dict.fromkeys(name for _, name in ranked))
    shown, logged = max(MOST_SCENARIOS, len(given)), 0
    for name in names[:shown]:
        yield _terms(context, runner.plan.scenario(name))
        if trial := next((t for t in context.record.before(name) if t.verdict == "broken"), None):
            yield context.secrets.scrub(trial_text.summary(runner, trial, with_causes=False))
            kept = context.copy.kept_logs(context.folder.history(trial.number)) if context.copy else {}
            if logged < MOST_LOGS and (log := kept.get(given[0].target)):
                logged += 1
                yield "\n  ".join(["  Its log:", *last_of_each(log, LOG_LINES)])
    if names[shown:]:
        yield f"These broke too: {'; '.join(names[shown:])}"
    others = [one.name for one in runner.plan.by_target.get(given[0].target, [])]
    if held := [name for name in others if context.record.decisions.get(name) == "clear"]:
        yield f"These held, and must still hold: {'; '.join(held)}"


def _terms(context: KubeContext, scenario: Scenario) -> str:
    faults = "; ".join(
        f"{fault.kind} {json.dumps(fault.params) if fault.params else ''}".strip()
        for _, fault in scenario.timed_faults
    )
    states = "; ".join(_limits(state, scenario) for state in context.runner.plan.states_of(scenario))
    return f"Scenario {scenario.name}. Fault: {faults}. Watched: {states}"


def _limits(state: SteadyState, scenario: Scenario) -> str:
    budget, probe = state.budget(scenario.occasion), state.probe
    limits = {
        "at least {:g}": state.at_least,
        "at most {:g}": state.at_most,
        "outage {:g} s": budget.outage,
        "lost {:g} s": budget.lost_seconds,
    }
    request = [f"{probe.get('method', 'GET')} {probe['path']}"] if "path" in probe else []
    words = [*request, *(form.format(limit) for form, limit in limits.items() if limit is not None)]
    return f"{state.name} ({', '.join(words)})" if words else state.name


def standing(repairs: Sequence[Repair]) -> Iterator[str]:
    if repairs:
        yield f"Proven already, and kept beside your repair: {'; '.join(one.summary for one in repairs)}"
        yield from _edits(repairs)
    if any(one.is_free_edit for one in repairs):
        yield "  To replace one of them, give an edit whose `old` includes all of its `old`."


def attempts(context: KubeContext, tried: Sequence[Attempt], kept: Sequence[Repair]) -> Iterator[str]:
    """The last is given whole, so that it can be amended. The repairs that are `kept` are left out."""
    for attempt in tried:
        own = [repair for repair in attempt.repairs if repair not in kept] or attempt.repairs
        summaries = "; ".join(repair.summary for repair in own)
        yield f"Tried: {summaries}. Rejected: {context.secrets.scrub(attempt.reason)}"
        if attempt.mended:
            yield f"  It did mend: {'; '.join(attempt.mended)}"
        if attempt is tried[-1]:
            yield from _edits(own)
            keys = keys_of(attempt.repairs)
            broken = {
                t.scenario: t for t in context.record.trials if t.repairs == keys and t.verdict == "broken"
            }
            for trial in list(broken.values())[:MOST_SCENARIOS]:
                yield context.secrets.scrub(trial_text.summary(context.runner, trial))


def _edits(repairs: Iterable[Repair]) -> Iterator[str]:
    if edits := [one.params for one in repairs if one.is_free_edit]:
        text = json.dumps(edits, ensure_ascii=False)
        yield f"  The edits: {text[:LONGEST_EDITS]}{' [cut]' if len(text) > LONGEST_EDITS else ''}"
