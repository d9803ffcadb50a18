"""The limits on an investigator's journeys and requests."""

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
from tests.systems import service, sound, write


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


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"optional": ["web"]}, "only the user can mark"),
        ({"service": "wbe"}, "not a Service with a workload in the copy"),
        ({"service": "unbacked"}, "not a Service with a workload in the copy"),
        ({"port": 81}, "^port: the Service has no TCP port 81"),
        ({"headers": {"x": "${SEATRIAL_TOKEN}"}}, "do not use the variable SEATRIAL_TOKEN"),
    ],
)
def test_it_keeps_to_the_copy_and_to_what_the_user_allowed(tmp_path, change, words):
    app = write(tmp_path / "app", *sound(), service("unbacked"))
    prepared = prepare_manifests(RunSpec(command="run", source=app, out=tmp_path / "run"), app, NoPrompts())
    journey = Journey(**{"service": "web", "steps": [{"path": "/"}]} | change)
    with pytest.raises(InputError, match=words):
        asyncio.run(checked_probe(context_of(prepared, None, None), journey))
