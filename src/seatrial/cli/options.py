"""Options that more than one command takes. None means "not given"."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, Option

Command = Callable[..., None]
T = TypeVar("T")

Source = Annotated[
    Path,
    Argument(
        metavar="PATH",
        help="Manifests, a chart, a kustomization, a zip, or - for standard input; or an agent app.",
    ),
]
Json = Annotated[
    bool, Option("--json", help="Print the result as JSON, and nothing else on standard output.")
]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="The run folder. Default: a new one in seatrial-runs.")
]
Yes = Annotated[bool, Option("--yes", help="Answer yes to every question but that of --build.")]

_WHERE = "Where"
Lab = Annotated[
    bool | None, Option("--lab", help="Use the lab; start one if none is up.", rich_help_panel=_WHERE)
]
Context = Annotated[str | None, Option(metavar="NAME", help="Use this kube context.", rich_help_panel=_WHERE)]
Kubeconfig = Annotated[
    Path | None,
    Option(metavar="FILE", help="Default: KUBECONFIG, or ~/.kube/config.", rich_help_panel=_WHERE),
]
AllowEgress = Annotated[
    bool | None,
    Option("--allow-egress", help="Go on without testing the copy's NetworkPolicy.", rich_help_panel=_WHERE),
]
AllowNodeFaults = Annotated[
    bool | None,
    Option("--allow-node-faults", help="Allow drains, which cordon a node.", rich_help_panel=_WHERE),
]
Load = Annotated[
    list[Path] | None,
    Option(metavar="ARCHIVE", help="Load an image archive into the lab. Repeatable.", rich_help_panel=_WHERE),
]
Pull = Annotated[
    bool | None,
    Option(
        "--pull/--no-pull",
        envvar="SEATRIAL_LAB_PULL",
        help="Pull images into the lab where their registry answers. Default: yes.",
        rich_help_panel=_WHERE,
    ),
]
Build = Annotated[
    bool,
    Option(
        "--build",
        help="Build the lab's images from their Dockerfiles without asking. That runs their code.",
        rich_help_panel=_WHERE,
    ),
]

_COPY = "The copy"
Namespace = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="Put a copy in this empty namespace, and make none. Repeatable. With --live: where it runs.",
        rich_help_panel=_COPY,
    ),
]
LabelsFrom = Annotated[
    str | None,
    Option(metavar="NAMESPACE", help="Give the copy this namespace's labels.", rich_help_panel=_COPY),
]
CopySecret = Annotated[
    list[str] | None,
    Option(
        metavar="NAMESPACE/NAME", help="Copy this Secret from the cluster. Repeatable.", rich_help_panel=_COPY
    ),
]
Override = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE", help="Objects to add or merge, in the copy alone. Repeatable.", rich_help_panel=_COPY
    ),
]

_LIVE = "What is running"
Live = Annotated[
    bool,
    Option(
        "--live",
        help="Experiment on a running namespace's own traffic, not on a copy.",
        rich_help_panel=_LIVE,
    ),
]
Cap = Annotated[
    str | None,
    Option(
        metavar="N%", help="The most of that traffic to meet a fault. Default: 5%.", rich_help_panel=_LIVE
    ),
]
Deployed = Annotated[
    str | None,
    Option(
        metavar="NAMESPACE",
        help="Read the manifests from this namespace, and only seatrial.yaml from PATH.",
        rich_help_panel=_LIVE,
    ),
]

_INPUT = "Charts and versions"
Values = Annotated[
    list[Path] | None, Option(metavar="FILE", help="The chart's values. Repeatable.", rich_help_panel=_INPUT)
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="As for helm. Repeatable.", rich_help_panel=_INPUT),
]
Release = Annotated[
    str | None, Option(metavar="NAME", help="The release. Default: the chart's name.", rich_help_panel=_INPUT)
]
KubeVersion = Annotated[
    str | None, Option(metavar="1.N", help="Use only fields that this version has.", rich_help_panel=_INPUT)
]

_WHAT = "What to try"
Only = Annotated[
    list[str] | None,
    Option(
        metavar="NAME", help="Only this workload, Service, agent or tool. Repeatable.", rich_help_panel=_WHAT
    ),
]
Faults = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Only these faults, or `all`. Repeatable.", rich_help_panel=_WHAT),
]
MaxTime = Annotated[
    str | None, Option(metavar="TIME", help="Stop after 90s, 10m, ...", rich_help_panel=_WHAT)
]
Trials = Annotated[
    int | None,
    Option(
        metavar="N",
        help="Held trials that clear a scenario: 1, or 2 on the simulator.",
        rich_help_panel=_WHAT,
    ),
]
Jobs = Annotated[
    int | None, Option(metavar="N", help="Most trials at once. Default: 16.", rich_help_panel=_WHAT)
]
Seed = Annotated[
    int | None,
    Option(metavar="N", help="Decides victims, and the simulator's chances.", rich_help_panel=_WHAT),
]

_SIMULATOR = "The simulator, which runs when no cluster is named"
Assume = Annotated[
    str | None,
    Option(
        metavar="plausible|worst",
        help="With `worst`, what only some plausible programs would suffer counts as a finding.",
        rich_help_panel=_SIMULATOR,
    ),
]
Measured = Annotated[
    Path | None,
    Option(
        metavar="RUN",
        help="Replace assumptions with a cluster run's measurements.",
        rich_help_panel=_SIMULATOR,
    ),
]

_PLANNER = "Who plans"
Llm = Annotated[
    str | None,
    Option(
        metavar="PROVIDER:MODEL",
        help="Let a language model propose. Trials still decide.",
        rich_help_panel=_PLANNER,
    ),
]
Instructions = Annotated[
    str | None, Option(metavar="TEXT", help="Steer the language model.", rich_help_panel=_PLANNER)
]
MaxCost = Annotated[
    float | None, Option(metavar="USD", help="Stop before it costs more.", rich_help_panel=_PLANNER)
]
Tools = Annotated[
    bool | None,
    Option(
        "--tools/--no-tools",
        help="Let it read source and logs, and try things, before it answers. On by default.",
        rich_help_panel=_PLANNER,
    ),
]
Replay = Annotated[
    Path | None,
    Option(
        metavar="RUN",
        help="Take its answers from a saved run, with no provider; or replay an agent app's case.",
        rich_help_panel=_PLANNER,
    ),
]
Interactive = Annotated[
    bool,
    Option("--interactive", help="Approve, edit or reject each plan and repair.", rich_help_panel=_PLANNER),
]
Resume = Annotated[Path | None, Option(metavar="RUN", help="Carry on an interrupted run, in its own folder.")]

_MEMORY = "Memory"
Memory = Annotated[
    bool | None,
    Option(
        "--memory/--no-memory",
        help="Build on earlier runs of PATH, and remember this one. By default only `run` does.",
        rich_help_panel=_MEMORY,
    ),
]
MemoryFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="Keep the memory here. Default: one kept for PATH.", rich_help_panel=_MEMORY),
]

DryRun = Annotated[
    bool,
    Option(
        "--dry-run", help="Show the plan, what it can reach, and its likely time and cost. Inject nothing."
    ),
]


def _cycle_options(
    *,
    dry_run: DryRun = False,
    live: Live = False,
    cap: Cap = None,
    deployed: Deployed = None,
    llm: Llm = None,
    instructions: Instructions = None,
    max_cost: MaxCost = None,
    tools: Tools = None,
    replay: Replay = None,
    interactive: Interactive = False,
    resume: Resume = None,
) -> None:
    """Only its signature is used."""


def _trial_options(
    source: Source,
    *,
    lab: Lab = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
    allow_egress: AllowEgress = None,
    allow_node_faults: AllowNodeFaults = None,
    namespace: Namespace = None,
    labels_from: LabelsFrom = None,
    copy_secret: CopySecret = None,
    override: Override = None,
    load: Load = None,
    pull: Pull = None,
    build: Build = False,
    values: Values = None,
    set: Set = None,
    release: Release = None,
    kube_version: KubeVersion = None,
    assume: Assume = None,
    measured: Measured = None,
    only: Only = None,
    faults: Faults = None,
    max_time: MaxTime = None,
    trials: Trials = None,
    jobs: Jobs = None,
    seed: Seed = None,
    memory: Memory = None,
    memory_file: MemoryFile = None,
    out: Out = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Only its signature is used."""


def with_trial_options(command: Command) -> Command:
    return _with_options_of(command, _trial_options)


def with_cycle_options(command: Command) -> Command:
    return _with_options_of(command, _cycle_options)


def as_tuple(repeated: list[T] | None) -> tuple[T, ...] | None:
    """A repeatable flag, as a `RunSpec` holds it."""
    return None if repeated is None else tuple(repeated)


def examples(*lines: str) -> str:
    """For the end of a command's help."""
    # The mark keeps the lines from being run together.
    return "\n".join(["\b", "Examples:", *(f"  seatrial {line}" for line in lines)])


def _with_options_of(command: Command, options: Command) -> Command:
    """Has typer offer these options too, and pass them as `**options`. PATH stays first.

    The command's own option of the same name stands.
    """
    own, more = (inspect.signature(one).parameters for one in (command, options))
    parameters = [*own.values(), *(p for name, p in more.items() if name not in own)]
    named = sorted((p for p in parameters if p.kind != p.VAR_KEYWORD), key=lambda p: p.name != "source")
    command.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    return command
