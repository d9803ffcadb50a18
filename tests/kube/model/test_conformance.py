"""A short sample of the conformance benchmark."""

from rich.console import Console

from benchmarks.conformance.compare import compare
from benchmarks.conformance.generator import generate
from benchmarks.conformance.observe import observe
from seatrial.kube.cluster.api import Address
from seatrial.report.progress import Progress


async def test_the_model_agrees_with_the_lab(lab, tmp_path):
    address = Address(str(lab.kubeconfig), lab.context)
    await observe(generate(seed=0, systems=6), tmp_path, address, Progress(Console(), brief=False))
    # Where the model's own draws differ, the loss is near its budget, and so may the lab's.
    sure = [
        pair for pair in compare(tmp_path) if len(set(pair.model)) == 1 and pair.observed != "inconclusive"
    ]
    assert {pair.observed for pair in sure} == {"held", "broken"}
    assert len(sure) >= 7
    assert [pair for pair in sure if pair.predicted != pair.observed] == []
