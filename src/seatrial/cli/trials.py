"""What `run` and `check` share: wires manifests, a cluster and the rules into the cycle."""

import asyncio
import shutil
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import typer

from seatrial.cli import output
from seatrial.cli.config import Config, load_config, read_file
from seatrial.core.documents import parse
from seatrial.core.errors import InputError
from seatrial.core.plan import Plan
from seatrial.core.record import Record
from seatrial.cycle.folder import MARKER, RunFolder
from seatrial.cycle.run import Scope, run_cycle
from seatrial.cycle.survey import choose_targets
from seatrial.kube.cluster.api import Address
from seatrial.kube.cluster.subject import on_cluster
from seatrial.kube.fields import items
from seatrial.kube.manifests.patch import write_back
from seatrial.kube.manifests.read import read_tree
from seatrial.kube.planner import Rules
from seatrial.kube.probes.choice import check_settings
from seatrial.kube.repairs.catalogue import repaired_tree
from seatrial.kube.survey import survey
from seatrial.kube.system import System
from seatrial.lab import control
from seatrial.lab.state import CONTEXT as LAB_CONTEXT
from seatrial.report.progress import Progress

_RUN_FILES = ("result.json", "plan.yaml", "report.md", "fixes.patch", "fixed", "histories")


@dataclass(frozen=True, kw_only=True)
class Request:
    command: Literal["run", "check"]
    source: Path
    config: Config
    kubeconfig: Path | None
    load: Sequence[Path] | None
    out: Path | None
    yes: bool
    as_json: bool
    plan: Path | None = None
    write: bool = False

    @classmethod
    def from_options(cls, command: Literal["run", "check"], options: dict[str, Any]) -> "Request":
        flags = {name: value for name, value in options.items() if name in Config.model_fields}
        rest = {name: value for name, value in options.items() if name not in flags}
        return cls(command=command, config=load_config(options["source"], flags), **rest)


def carry_out(request: Request) -> int:
    """Gives the exit status. All that can be refused without a cluster is refused before one is touched."""
    config = request.config
    system = System(read_tree(request.source))
    check_settings(system, config)
    on_lab = config.lab or config.context == LAB_CONTEXT
    record = Record(
        **dict(survey(system)),
        evidence="lab" if on_lab else "cluster",
        command=request.command,
        source=str(request.source),
        passes=config.trials,
    )
    choose_targets(record, config.only)
    plan = parse(Plan, read_file(request.plan), str(request.plan)) if request.plan else None
    if not config.lab and not config.context:
        raise InputError("say where to run: --lab, or --context NAME. The current context is never assumed.")
    if request.load and not config.lab:
        raise InputError("--load needs --lab")
    folder = _choose_folder(request)
    scope = Scope(only=config.only, plan=plan, seed=config.seed, jobs=config.jobs, max_time=config.max_time)
    progress = Progress(output.console(stderr=True))

    async def cycle(address: Address, *, tidy: bool) -> None:
        async with on_cluster(request.source, system, config, address, progress.say, tidy=tidy) as subject:
            _empty(folder)
            await run_cycle(
                subject, Rules(system, config), record, folder=folder, observer=progress, scope=scope
            )

    try:
        with _signals_interrupt(), _place(request, system) as (address, lasts), progress.live():
            asyncio.run(cycle(address, tidy=lasts))
    finally:
        if record.started and (record.trials or record.state != "failed"):
            output.present(record, folder, as_json=request.as_json)
    if request.write:
        for name in write_back(system.tree, repaired_tree(system, record.repairs)):
            progress.say(f"Wrote {name}")
    return record.exit_status


@contextmanager
def _place(request: Request, system: System) -> Iterator[tuple[Address, bool]]:
    """The cluster, and whether it outlasts this run."""
    if request.config.context:
        yield Address.named(request.config.context, request.kubeconfig), True
        return
    specs = [workload.pod_spec for workload in system.workloads.values()]
    images = sorted(
        {c["image"] for spec in specs for c in items(spec, "containers") + items(spec, "initContainers")}
    )
    was_up = control.running() is not None
    with control.borrowed(images=images, archives=request.load or (), pull=request.config.pull) as lab:
        yield Address(str(lab.kubeconfig), lab.context), was_up


@contextmanager
def _signals_interrupt() -> Iterator[None]:
    """A CI job's cancellation and a closed terminal get the same clean-up as Ctrl-C."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    before = {
        number: signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT)) for number in numbers
    }
    # A shell starts background jobs with SIGINT ignored.
    before[signal.SIGINT] = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _choose_folder(request: Request) -> RunFolder:
    path = request.out
    if path is None:
        stem = Path("seatrial-runs", time.strftime("%Y%m%d-%H%M%S"))
        names = (stem.with_name(f"{stem.name}-{n}") if n else stem for n in range(1000))
        return RunFolder(next(name for name in names if not name.exists()))
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return RunFolder(path)
    if not (path / MARKER).exists():
        raise InputError(f"--out {path}: it is in use, and is not a run folder")
    if request.source.resolve().is_relative_to(path.resolve()):
        raise InputError(f"--out {path}: the manifests are inside it, and would be replaced")
    if not (request.yes or (sys.stdin.isatty() and typer.confirm(f"Replace the run in {path}?", err=True))):
        raise InputError(f"--out {path}: it holds an earlier run. Pass --yes to replace it.")
    return RunFolder(path)


def _empty(folder: RunFolder) -> None:
    for path in (folder.path / name for name in _RUN_FILES):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
