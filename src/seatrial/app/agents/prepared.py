"""Reads and checks an agent app for a run. None of the app's code runs yet."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from seatrial.agents.app_files import AppFiles
from seatrial.agents.apps.checks import validate_checks
from seatrial.agents.guards.policy import Policy
from seatrial.agents.planning.scenarios import check_plan, chosen_kinds
from seatrial.agents.trials.cases import ReplayCase
from seatrial.app import resume
from seatrial.app.config import AgentConfig, load_agent_config, read_document
from seatrial.app.memory import RunMemory
from seatrial.app.prepared import PreparedRun
from seatrial.app.protocols import Prompts
from seatrial.app.sources import home_of, root_of
from seatrial.app.spec import RunSpec
from seatrial.core.documents import digest, parse
from seatrial.core.errors import InputError
from seatrial.core.plan import Plan
from seatrial.core.record import Record
from seatrial.store.memory import Fingerprints
from seatrial.store.run_folder import GUARDS, RunFolder


@dataclass(frozen=True, kw_only=True)
class PreparedAgents(PreparedRun):
    config: AgentConfig
    source: AppFiles
    kinds: list[str]
    case: ReplayCase | None


def prepare_agents(spec: RunSpec, path: Path, prompts: Prompts) -> PreparedAgents:
    """`path` is `spec.source`, opened."""
    if refused := spec.kubernetes_flags():
        raise InputError(f"{refused[0]} is for Kubernetes, and this is an agent app")
    config, source = read_app(path, spec.flags())
    plan = read_document(Plan, spec.plan) if spec.plan else None
    case, replay = None, spec.replay
    if replay and not replay.is_dir():
        if spec.command != "check" or plan or spec.resume:
            raise InputError("a case is replayed by `seatrial check PATH --replay FILE`, with no plan")
        case, replay = parse(ReplayCase, RunFolder(replay.parent).read(replay.name), str(replay)), None
        plan = case.plan
    if plan:
        check_plan(plan)
    llm = "" if case else config.llm or ""
    files = digest(config.agents.model_dump(), source.given.model_dump(), source.texts())
    record = Record(
        workloads=[],
        root=root_of(path, spec),
        evidence="agents",
        command=spec.command,
        source=str(spec.source),
        source_digest=resume.source_digest(files, spec, config),
        llm=llm,
        instructions=config.instructions if llm else "",
        passes=config.trials or 1,
    )
    spec = replace(spec, replay=replay)
    folder, resumed_plan = resume.open_folder(record, spec, prompts)
    if spec.instructions and not record.llm:
        raise InputError("--instructions needs --llm PROVIDER:MODEL")
    memory = RunMemory.open(spec, configured=config.memory and not case)
    # Its agents and tools are one program, so a change voids the results of all.
    memory.begin(record, "agents", Fingerprints(shared=files))
    return PreparedAgents(
        spec=spec,
        record=record,
        folder=folder,
        plan=plan,
        resumed_plan=resumed_plan,
        memory=memory,
        config=config,
        source=source,
        kinds=chosen_kinds(config.faults),
        case=case,
    )


def read_app(path: Path, flags: Mapping[str, Any]) -> tuple[AgentConfig, AppFiles]:
    folder, config = home_of(path), load_agent_config(path, flags)
    validate_checks(config.agents, folder)
    policy = read_document(Policy, folder / GUARDS) if (folder / GUARDS).exists() else Policy()
    return config, AppFiles(folder, config.agents, policy)
