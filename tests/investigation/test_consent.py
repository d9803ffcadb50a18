"""A request that writes needs the consent that a journey needs."""

import asyncio
from types import SimpleNamespace

import pytest

from seatrial.app.kube.investigation import context_of
from seatrial.app.kube.prepared import prepare_manifests
from seatrial.app.silent import NoPrompts
from seatrial.app.spec import RunSpec
from seatrial.core.errors import InputError
from seatrial.investigation.journeys import checked_probe
from seatrial.kube.journeys import Journey
from tests.systems import sound, write


@pytest.mark.parametrize(
    ("config", "method", "asks"),
    [({}, "POST", False), ({"allow_egress": True}, "GET", False), ({"allow_egress": True}, "POST", True)],
)
def test_the_user_is_asked_once_and_only_if_a_write_could_leave_the_copy(tmp_path, config, method, asks):
    app, questions = write(tmp_path / "app", *sound(), config=config), []
    prepared = prepare_manifests(RunSpec(command="run", source=app, out=tmp_path / "run"), app, NoPrompts())

    async def decline(question):
        questions.append(question)
        return False

    # Nothing is sent here, so it is enough that there is a copy.
    context = context_of(prepared, SimpleNamespace(copy_access=object()), decline)
    journey = Journey(service="web", steps=[{"method": method, "path": "/"}])
    for _ in range(2):
        if asks:
            with pytest.raises(InputError, match="has not consented"):
                asyncio.run(checked_probe(context, journey))
        else:
            assert asyncio.run(checked_probe(context, journey)).target == "Service/web"
    assert len(questions) == asks
