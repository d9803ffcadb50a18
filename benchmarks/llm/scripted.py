"""Answers as a competent language model might. Its results say nothing about real ones."""

import re
from dataclasses import replace

from benchmarks.llm.endpoint import Calls, Question

VISIT = 'import http from "k6/http";\nexport default () => http.get("http://{host}/").status === 200;'
MOST_LOOKS = 5
STEPS = {
    "bare-pod": ["deployment", "replicas", "readiness", "graceful-stop"],
    "single-replica": ["replicas"],
    "no-readiness-probe": ["readiness"],
    "no-graceful-stop": ["graceful-stop"],
}


def competent(question: Question) -> dict:
    text = question.turns[0]
    workloads = re.findall(r"(?m)^((?:Deployment|StatefulSet|DaemonSet|Pod)/\S+): ", text)
    match question.role:
        case "survey":
            if len(question.turns) == 1:
                return {"read": workloads[:1]}
            return {
                "summary": f"{len(workloads)} workloads.",
                "purpose": "A web app.",
                "weaknesses": ["Lone replicas"],
            }
        case "hypothesis":
            service = (
                re.findall(r"(Service/\S+):\S+ \(entry\)", text) or re.findall(r"(Service/\S+):", text)
            )[0]
            script = VISIT.format(host=service.removeprefix("Service/"))
            offered = re.findall(r"Faults: (.*)\.", text)[-1].split(", ")
            kind = "graceful-delete" if "graceful-delete" in offered else offered[0]
            story = {
                "title": "A bad release",
                "faults": [{"kind": kind, "target": workloads[0]}],
            }
            return {
                "steady_states": [{"name": "visit", "service": service, "k6": script}],
                "standard": workloads,
                "stories": [story],
            }
        case "experiment":
            return {"changes": [{"scenario": 1, "before": 3, "after": 1}]}
        case "analysis":
            cited = re.findall(r"(?m)^(\d+)\. \S+, which the rules call (\S+)\n (E\d+)", text)
            advice = "Add a second replica with a readiness probe, and a pause before it stops."
            return {
                "readings": [
                    {
                        "finding": int(n),
                        "cause": f"The timeline shows {cause}.",
                        "countermeasure": advice,
                        "evidence": [e],
                    }
                    for n, cause, e in cited
                ]
            }
        case "improvement":
            return _repair(question, re.match(r"(?s).*?Repair (\S+)\.", text)[1])
        case "follow_up" | "second_look":
            return {"stories": []}
    return {"text": "The lone replicas broke under faults, and the patch held."}


def _repair(question: Question, target: str) -> dict:
    text = question.turns[0]
    traits = re.search(rf"(?m)^{re.escape(target)}: .*", text)[0]
    if "holds state" in traits or "Tried:" in text:
        return {"reasoning": "No repair is safe."}
    if len(question.turns) == 1:
        return {"read": [target]}
    steps = {step for cause in re.findall(r"Finding (\S+):", text) for step in STEPS.get(cause, [])}
    return {"reasoning": "Redundancy, and no request to a pod that cannot serve.", "catalogue": sorted(steps)}


def diligent(question: Question) -> dict | Calls:
    """Gives the same answers, but first looks into each question, and tries each repair before it answers."""
    if "read_object" not in question.tools:
        return competent(question)
    text = question.turns[0]
    # With a second turn, the answer is the final one, and no request to read.
    answer = competent(replace(question, turns=[text, ""]))
    if not question.results and (calls := _first_calls(question.role, text, question.tools)):
        return Calls(*calls)
    if question.role != "improvement" or not answer.get("catalogue"):
        return answer
    if not any("scenarios held" in result or "Refused" in result for result in question.results):
        return Calls(("try_patch", {"catalogue": answer["catalogue"]}))
    return {"reasoning": answer["reasoning"], "as_tried": True}


def _first_calls(role: str, text: str, tools: list[str]) -> list[tuple[str, dict]]:
    workloads = re.findall(r"(?m)^((?:Deployment|StatefulSet|DaemonSet|Pod)/\S+): ", text)
    services = list(dict.fromkeys(re.findall(r"Service/[\w.-]+", text)))
    trials = list(dict.fromkeys(map(int, re.findall(r"[Tt]rial (\d+)", text))))
    calls: list[tuple[str, dict]] = []
    if role in ("survey", "hypothesis"):
        calls += [("read_object", {"name": name}) for name in workloads[:MOST_LOOKS]]
        calls += [("list_source", {}), *(("send_request", {"service": one}) for one in services[:MOST_LOOKS])]
    elif role == "second_look":
        calls += [("list_trials", {"matching": "broken"})]
    elif role == "analysis":
        calls += [("read_trial", {"trial": number, "part": "events"}) for number in trials[:MOST_LOOKS]]
    elif role == "improvement":
        calls += [("read_object", {"name": name}) for name in services[:1]]
        calls += [
            ("read_trial", {"trial": n, "part": part}) for n in trials[:1] for part in ("events", "samples")
        ]
        calls += [("read_logs", {"workload": name}) for name in workloads[:1]]
    return [(name, arguments) for name, arguments in calls if name in tools]
