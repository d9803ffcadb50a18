"""The language model is told of the repairs that earlier runs rejected."""

from benchmarks.llm.scripted import competent
from tests.systems import sound, write

USELESS = {"summary": "Wait longer", "object": "Deployment/web", "action": "set"}
USELESS |= {"path": "/spec/minReadySeconds", "value": "1"}


def test_a_rejected_repair_is_shown_and_refused_once_and_a_replay_knows_the_same(tmp_path, provider, advised):
    app = write(tmp_path / "app", *sound(replicas=1))

    def run(proposals, *flags, out):
        answers = iter([{"edits": [USELESS]}] * proposals)
        endpoint = provider(improvement=lambda question: next(answers, None) or competent(question))
        outcome, folder = advised(app, "--no-tools", *flags, out=out)
        asked = "".join(one.turns[0] for one in endpoint.questions if one.role == "improvement")
        refusals = [text for step in outcome.record.steps for text in step.refusals]
        was_tried = any("minReadySeconds" in key for one in outcome.record.trials for key in one.repairs)
        return ("Tried in an earlier run: Wait longer" in asked, len(refusals), was_tried), folder

    first, first_folder = run(1, out="first")
    second, second_folder = run(1, out="second")
    assert (first, second) == ((False, 0, True), (True, 1, False))
    assert run(2, out="insists")[0] == (True, 1, True)
    for folder in (first_folder, second_folder):
        replayed = advised(app, "--no-tools", "--replay", folder.path, out=f"{folder.path.name}-again")[
            0
        ].record
        assert replayed.trials == folder.record().trials
