"""Wires a language model to a run. Importing its libraries takes a while, so only --llm and --replay do."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from seatrial.cli.manifest_request import ManifestRequest
from seatrial.cli.review import User
from seatrial.kube.manifests.read import Tree
from seatrial.kube.secrets import Secrets
from seatrial.llm.adviser import LanguageModel, RepairsOnly
from seatrial.llm.briefing import Briefing, Place, Unseen
from seatrial.llm.coder import Coder, read_files
from seatrial.llm.conversation import Conversation
from seatrial.llm.ledger import Ledger, saved_exchanges
from seatrial.llm.provider import Provider, keys_in_use

if TYPE_CHECKING:
    from seatrial.cli.agent_request import AgentRequest


def _ledger(request: "ManifestRequest | AgentRequest", scrub: Callable[[str], str]) -> Ledger:
    earlier = request.replay or (request.folder.path if request.resumed else None)
    return Ledger(
        None if request.replay else Provider(request.record.llm, request.config.llm_timeout),
        request.record,
        request.folder,
        saved=saved_exchanges(earlier) if earlier else {},
        max_cost=request.config.max_cost,
        scrub=scrub,
    )


def hire_coder(
    request: "AgentRequest", scrub: Callable[[str], str], user: User, say: Callable[[str], None]
) -> Coder:
    record, source = request.record, request.source
    by_pattern = Secrets(Tree(source.folder, {}, ()), keys_in_use()).scrub
    record.instructions = scrub(record.instructions)
    read = partial(read_files, source, by_pattern)
    talk = Conversation(_ledger(request, scrub), record, read, say, ground="ground_agents")
    return Coder(talk, record, source, user.consent)


def hire_for_repairs(request: ManifestRequest, user: User, say: Callable[[str], None]) -> LanguageModel:
    """On live traffic it explains and repairs. What users meet is not its to choose."""
    return hire(request, user, say, RepairsOnly)(Unseen())


def hire(
    request: ManifestRequest,
    user: User,
    say: Callable[[str], None],
    role: type[LanguageModel] = LanguageModel,
) -> Callable[[Place], LanguageModel]:
    """Refuses what it can at once. The adviser itself can be made only when its place is open."""
    config, record = request.config, request.record
    secrets = Secrets(request.system.tree, keys_in_use())
    record.instructions = secrets.scrub(record.instructions)
    ledger = _ledger(request, secrets.scrub_known)

    def in_place(place: Place) -> LanguageModel:
        brief = Briefing(
            system=request.system,
            settings=config,
            record=record,
            folder=request.folder,
            place=place,
            secrets=secrets,
            scripts=request.scripts,
            consent=user.consent,
        )
        return role(Conversation(ledger, record, brief.read, say), brief)

    return in_place
