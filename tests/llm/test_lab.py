"""The language model's cycle on the lab, with real programs."""

import shutil

import pytest

from benchmarks.llm.scripted import competent
from tests.systems import EXAMPLES

pytestmark = pytest.mark.usefixtures("lab")

JOURNEY = """
import http from "k6/http";
import { check } from "k6";

export default function () {
  const page = http.get("http://storefront.shop.svc.cluster.local/");
  check(page, { "lists the products": (r) => r.status === 200 && r.json("products").length > 0 });
}
"""
PASS = "    proxy_pass http://api.shop.svc.cluster.local:8000;"
UPSTREAM = "upstream api {\n" + "  server api.shop.svc.cluster.local:8000 max_fails=0;\n" * 16 + "}\nserver {"


def in_nginx(summary, old, new):
    where = {"object": "ConfigMap/storefront", "path": "/data/default.conf"}
    return {"summary": summary, "action": "replace", "old": old, "value": new} | where


@pytest.mark.slow
def test_a_journey_and_a_retry_are_proven_where_a_blind_probe_and_a_canned_answer_are_refused(
    tmp_path, provider, advised
):
    def hypothesis(question):
        script = "export default function () {}" if len(question.turns) == 1 else JOURNEY
        browse = {"name": "browse", "service": "Service/storefront", "k6": script, "sudden_lost": 0.1}
        # At 30 requests a second, the loss of one of two pods cannot get under the three that are allowed.
        strict = {"name": "page", "service": "Service/storefront", "sudden_lost": 0.1}
        crash = {"title": "The API dies", "faults": [{"kind": "crash", "target": "Deployment/api"}]}
        return {"steady_states": [browse, strict], "stories": [crash]}

    def improvement(question):
        if "Tried:" not in question.turns[0]:
            canned = """    return 200 '{"products": ["rope", "sail"], "visits": 1}';"""
            return {
                "catalogue": ["replicas", "readiness"],
                "edits": [in_nginx("Answer at once", PASS, canned)],
            }
        if len(question.turns) == 1:
            return {"read": ["ConfigMap/storefront"]}
        retry = [
            in_nginx("List the API many times, so that nginx tries again", "server {", UPSTREAM),
            in_nginx("Use that list", PASS, "    proxy_pass http://api;\n    proxy_connect_timeout 200ms;"),
        ]
        return {"catalogue": ["replicas", "readiness"], "edits": retry}

    endpoint = provider(hypothesis=hypothesis, improvement=improvement, everyone=competent)
    app = shutil.copytree(EXAMPLES / "shop", tmp_path / "app")
    outcome, folder = advised(app, "--lab", "--only", "api")
    record = outcome.record
    assert (outcome.status, outcome.findings) == (0, {("Deployment/api", "single-replica"): "fixed"})
    assert {step.taken_by for step in record.steps} == {"llm"}

    assert "cannot fail: it passes with Service/storefront switched off" in record.steps[1].refusals[0]
    assert "it hides an error: when Service/api" in record.rejected[0].reason
    assert not any("return 200" in key for trial in record.trials for key in trial.repairs)

    edits = [repair for repair in record.repairs if repair.kind == "edit"]
    assert [repair.proposed_by for repair in edits] == ["llm"] * 2
    assert "proxy_pass http://api;" in (folder.path / "fixed/storefront.yaml").read_text()
    proofs = [trial for trial in record.after("Deployment/api crash") if trial.verdict == "held"]
    assert len(proofs) >= 3
    # The API's own Service still loses requests, and it is the retry that keeps that from users.
    assert sum(t.measures["Service/api"].failed for t in proofs) > 3 * sum(
        t.measures["browse"].failed for t in proofs
    )
    (analysis,) = [question.turns[0] for question in endpoint.questions if question.role == "analysis"]
    assert "log of Deployment/storefront" in analysis
    assert (folder.path / "validation/browse/main.js").exists()
