"""Edits of source on real pods: which are refused, and how one is proven."""

import subprocess

import pytest

from seatrial.app.execute import execute
from seatrial.app.prove import prove
from seatrial.app.silent import NoPrompts, SilentObserver
from seatrial.app.spec import RunSpec
from seatrial.cycle.candidates import adopt_vetted
from seatrial.cycle.phases.improvement import improve
from seatrial.kube.source.edits import applied, edits_in
from tests.kube.source.shop import (
    API,
    FALLBACK,
    FILES,
    PROGRAM,
    STARS,
    TESTS,
    TIMEOUT,
    WRITE,
    edit,
    guarded,
    write_shop,
)

pytestmark = pytest.mark.usefixtures("lab")


class Adviser(NoPrompts):
    """Has each of `candidates` vetted, and then proposes `proposal`."""

    repairs_first = True

    def __init__(self, candidates, proposal=()):
        self.candidates, self.proposal, self.refusals = candidates, list(proposal), {}

    def adviser(self, prepared):
        return self

    async def improve(self, runner):
        for name, candidate in self.candidates.items():
            self.refusals[name] = await adopt_vetted(runner, API, candidate, [])
        await runner.adopt(API, [])
        await improve(runner)

    async def repair(self, baseline, findings):
        proposal, self.proposal = self.proposal, []
        return proposal

    async def plan(self, baseline, rules):
        return rules

    async def follow_up(self, plan, baseline, patch):
        return []

    async def survey(self): ...

    async def analyse(self): ...

    async def summarise(self): ...


def run(app, adviser, fault="optional-dependency", **flags):
    flags = {"lab": True, "build": True, "yes": True, "only": ("api",), "faults": (fault,)} | flags
    spec = RunSpec(command="run", source=app, out=app.with_name("run"), **flags)
    return execute(spec, SilentObserver(), adviser)


def test_a_swallowed_error_a_canned_answer_and_a_dropped_write_are_refused(tmp_path):
    adviser = Adviser(
        {
            "dropped": [edit(WRITE, "pass")],
            "swallowed": [guarded(WRITE, "OSError", "pass")],
            "canned": [TIMEOUT, guarded(STARS, "OSError", "stars = 47")],
        }
    )
    record, _ = run(write_shop(tmp_path / "shop"), adviser)
    assert "it drops a write" in adviser.refusals["dropped"]
    assert "/amount is 0, and not 100" in adviser.refusals["dropped"]
    assert "it hides an error: when Service/store" in adviser.refusals["swallowed"]
    assert "it gives a canned answer" in adviser.refusals["canned"]
    assert not record.repairs


@pytest.mark.slow
def test_subtler_pretences_are_refused(tmp_path):
    adviser = Adviser(
        {
            "only timeouts": [TIMEOUT, guarded(WRITE, "TimeoutError", "pass")],
            "another answer": [edit('"Rope"', '"Sail"')],
            "fails its tests": [edit("* 1.2", "* 1.3")],
            "crashes": [edit("import os\n", "import os\nimport nothing_of_the_kind\n")],
        }
    )
    run(write_shop(tmp_path / "shop"), adviser)
    assert "when Service/store never answers" in adviser.refusals["only timeouts"]
    assert '/title was "Rope", and now is "Sail"' in adviser.refusals["another answer"]
    assert "130 != 120" in adviser.refusals["fails its tests"]
    assert "No module named 'nothing_of_the_kind'" in adviser.refusals["crashes"]


@pytest.mark.slow
@pytest.mark.parametrize("how", ["overlay", "build"])
def test_an_honest_fallback_is_proven_and_a_needless_edit_is_marked(tmp_path, how):
    source = {"test": "python -m unittest discover -s tests", "how": how}
    app = write_shop(tmp_path / "shop", workloads={"api": {"source": source}})
    # With the edits, this step passes only in a container of its own.
    in_a_container = "RUN ! grep -q timeout api.py || [ $$ = 1 ]\n"
    (app / "api/Dockerfile").write_text(FILES["api/Dockerfile"] + in_a_container)
    needless = edit("def with_tax(amount):", 'def with_tax(amount):\n    """A fifth."""')
    record, folder = run(app, Adviser({}, [TIMEOUT, FALLBACK, needless]))
    assert [(f.cause, f.status) for f in record.findings] == [("needs-optional-dependency", "fixed")]
    assert [repair.unproven for repair in record.repairs] == [False, False, True]
    assert "timeout" not in (app / "api/api.py").read_text()
    subprocess.run(["git", "apply", folder.path / "fixes.patch"], cwd=app, check=True)
    assert (app / "api/api.py").read_text() == (folder.path / "fixed/api/api.py").read_text()
    assert "stars = None" in (app / "api/api.py").read_text()


@pytest.mark.slow
def test_prove_lays_changed_source_over_the_old_image_and_runs_the_original_tests(tmp_path, lab):
    app = write_shop(tmp_path / "shop")
    _, folder = run(app, Adviser({}))

    def proof_of(name, *repairs):
        (app / "api/api.py").write_text(applied(PROGRAM, edits_in(repairs)))
        flags = {"context": lab.context, "kubeconfig": lab.kubeconfig, "allow_egress": True, "yes": True}
        return prove(folder.path, None, SilentObserver(), out=tmp_path / name, **flags).record

    (app / "api/tests/test_api.py").write_text(TESTS.replace("120", "130"))
    refused = proof_of("refused", TIMEOUT, FALLBACK, edit("* 1.2", "* 1.3"))
    assert refused.exit_status == 1
    assert "130 != 120" in refused.proof.objections[0]
    proven = proof_of("proven", TIMEOUT, FALLBACK)
    assert proven.exit_status == 0
    assert "These changed files were laid over the image of Deployment/api: api.py." in proven.proof.notes


@pytest.mark.slow
def test_edited_source_does_not_run_without_consent(tmp_path):
    record, _ = run(write_shop(tmp_path / "shop"), Adviser({}, [TIMEOUT, FALLBACK]), yes=False)
    assert "only with your consent" in record.rejected[0].reason
    assert not any(trial.repairs for trial in record.trials)
