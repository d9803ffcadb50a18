import json
import subprocess
import sys

from benchmarks.llm.__main__ import kubernetes_examples
from tests.systems import EXAMPLES, ROOT


def test_the_apps_by_default_are_those_that_take_its_flags():
    names = {folder.name for folder in kubernetes_examples()}
    assert {"nginx", "shop"} <= names and "support" not in names


def test_one_command_scores_a_model(provider, tmp_path, monkeypatch):
    provider(improvement="No.", **{"": {"score": 4}})
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    arguments = ["openai-chat:gpt-4o", "--judge", "openai-chat:gpt-4.1-mini", "--app", EXAMPLES / "nginx"]
    printed = subprocess.check_output([sys.executable, "-m", "benchmarks.llm", *arguments], cwd=tmp_path)
    result = json.loads(printed)["nginx"]
    assert result["workloads repaired and proven"] == {"model": 0, "rules": 1, "both": 0}
    assert (result["proposals refused by checks"], result["usd"] > 0) == (3, True)
    assert result["scores, model-labelled by openai-chat:gpt-4.1-mini"]["analysis"] == 4
