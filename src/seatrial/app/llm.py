"""Wires a language model to a run. Importing its libraries takes a while, so only --llm and --replay do."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from seatrial.app.kube.investigation import context_of
from seatrial.app.kube.prepared import PreparedManifests
from seatrial.app.protocols import UserReviewer
from seatrial.cycle.capabilities import Inspector
from seatrial.kube.manifests.read import Tree
from seatrial.kube.system.secrets import ManifestSecrets
from seatrial.llm.adviser import LanguageModel, RepairsOnly
from seatrial.llm.coder import Coder, read_files
from seatrial.llm.exchange_log import ExchangeLog, saved_exchanges
from seatrial.llm.loop import AnswerLoop
from seatrial.llm.provider import Provider, keys_in_use

if TYPE_CHECKING:
    from seatrial.app.agents.prepared import PreparedAgents


def _exchange_log(prepared: "PreparedManifests | PreparedAgents", scrub: Callable[[str], str]) -> ExchangeLog:
    earlier = prepared.spec.replay or (prepared.folder.path if prepared.spec.resume else None)
    return ExchangeLog(
        None if prepared.spec.replay else Provider(prepared.record.llm, prepared.config.llm_timeout),
        prepared.record,
        prepared.folder,
        saved=saved_exchanges(earlier) if earlier else {},
        max_cost=prepared.config.max_cost,
        scrub=scrub,
        with_tools=prepared.config.tools,
    )


def build_coder(
    prepared: "PreparedAgents",
    scrub: Callable[[str], str],
    user: UserReviewer,
    say: Callable[[str], None],
) -> Coder:
    record, source = prepared.record, prepared.source
    secrets = ManifestSecrets(Tree(source.folder, {}, ()), keys_in_use())
    record.instructions = scrub(record.instructions)
    read = partial(read_files, source, secrets.scrub)
    log = _exchange_log(prepared, scrub)
    loop = AnswerLoop(
        log, record, read, say, base_prompt="ground_agents", max_steps=prepared.config.max_steps
    )
    return Coder(loop, record, source, user.consent, lambda text: secrets.scrub_known(scrub(text)))


def build_repair_adviser(
    prepared: PreparedManifests, user: UserReviewer, say: Callable[[str], None]
) -> LanguageModel:
    """On live traffic the language model only explains and repairs. It chooses no fault for real users."""
    return build_adviser(prepared, user, say, RepairsOnly)(None)


def build_adviser(
    prepared: PreparedManifests,
    user: UserReviewer,
    say: Callable[[str], None],
    role: type[LanguageModel] = LanguageModel,
) -> Callable[[Inspector | None], LanguageModel]:
    """Checks the provider at once, and returns a function to call when the environment is open."""
    config, record = prepared.config, prepared.record
    secrets = ManifestSecrets(prepared.system.tree, keys_in_use())
    record.instructions = secrets.scrub(record.instructions)
    exchange_log = _exchange_log(prepared, secrets.scrub_known)

    def adviser_for(inspector: Inspector | None) -> LanguageModel:
        context = context_of(prepared, inspector, user.consent, keys_in_use())
        return role(AnswerLoop(exchange_log, record, context.read, say, max_steps=config.max_steps), context)

    return adviser_for
