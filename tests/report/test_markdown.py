import io

from markdown_it import MarkdownIt
from rich.console import Console

from seatrial.core.finding import Finding
from seatrial.core.judge import judge
from seatrial.core.record import Record, Substitution
from seatrial.core.verdict import Measure
from seatrial.report import facts, markdown, terminal
from tests.stories import history, plan, trials

HOSTILE = "a|b <img src=x> [red](y) *z* `c`\n# d \x1b[2J"


def record(text):
    finding = Finding(subject=text, cause="c", status="open", explanation=text, advice=text)
    substitution = Substitution(subject=text, part="p", original=text, kind="stand-in")
    return Record(
        workloads=[],
        evidence="lab",
        command="run",
        source=text,
        findings=[finding],
        substitutions=[substitution],
    )


def test_users_text_stays_text_in_markdown():
    def shape(text):
        tokens = MarkdownIt().enable("table").parse(markdown.render(record(text)))
        return [(token.type, [child.type for child in token.children or []]) for token in tokens]

    assert shape(HOSTILE) == shape("harmless")


def test_users_text_stays_text_in_the_terminal():
    screen = io.StringIO()
    terminal.show_record(Console(file=screen, width=200), record(HOSTILE))
    assert "[red](y)" in screen.getvalue()
    assert "\x1b" not in screen.getvalue()


def test_every_report_names_its_evidence_and_substitutes():
    screen = io.StringIO()
    terminal.show_record(Console(file=screen, width=200), record("some/image"))
    for text in (screen.getvalue(), markdown.render(record("some/image"))):
        assert "Observed on the lab" in text
        assert "stand-in" in text


def test_figures_give_counts_and_mark_what_was_cut_short():
    def judged(*stories):
        return [trials("h")[0].model_copy(update=dict(judge(story, plan()))) for story in stories]

    held, cut = history("xx" + "." * 20), history("x" * 20, recovered_at=None)
    assert facts.figures(judged(held, history("." * 20))) == "held 2/2, out 0.20 s, lost 0.20 s"
    assert facts.figures(judged(held, cut)) == "broke 1/2, out ≥2.00 s, lost ≥2.00 s"
    assert facts.figures(judged(history("." * 20, landed=False))) == "inconclusive"


def test_a_dip_in_ready_replicas_is_not_shown_as_an_outage():
    dip = Measure(gauge=True, samples=20, failed=10, outage=2, lost_seconds=2)
    calm = Measure(samples=90, failed=0, outage=0, lost_seconds=0)
    trial = trials("h")[0].model_copy(update={"recovery_seconds": 3, "measures": {"ready": dip, "web": calm}})
    assert facts.figures([trial]) == "held 1/1, out 0.00 s, lost 0.00 s"
    assert facts.figures([trial.model_copy(update={"measures": {"ready": dip}})]) == "held 1/1"
