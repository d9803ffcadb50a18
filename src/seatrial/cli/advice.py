"""Wires a language model to a run. Importing its libraries takes a while, so only --llm and --replay do."""

from collections.abc import Callable

from seatrial.cli.request import Request
from seatrial.cli.review import User
from seatrial.kube.secrets import Secrets
from seatrial.llm.adviser import LanguageModel
from seatrial.llm.briefing import Briefing, Place
from seatrial.llm.conversation import Conversation
from seatrial.llm.ledger import Ledger, saved_exchanges
from seatrial.llm.provider import Provider, keys_in_use


def hire(request: Request, user: User, say: Callable[[str], None]) -> Callable[[Place], LanguageModel]:
    """Refuses what it can at once. The adviser itself can be made only when its place is open."""
    config, record = request.config, request.record
    secrets = Secrets(request.system.tree, keys_in_use())
    record.instructions = secrets.scrub(record.instructions)
    earlier = request.replay or (request.folder.path if request.resumed else None)
    ledger = Ledger(
        None if request.replay else Provider(record.llm, config.llm_timeout),
        record,
        request.folder,
        saved=saved_exchanges(earlier) if earlier else {},
        max_cost=config.max_cost,
        scrub=secrets.scrub_known,
    )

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
        return LanguageModel(Conversation(ledger, record, brief.read, say), brief)

    return in_place
