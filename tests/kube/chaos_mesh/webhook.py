"""The rules of Chaos Mesh's admission that its schemas do not express. Each is an assertion."""

import re

KEYS = {
    f"{name}Chaos": f"{name.lower()}Chaos"
    for name in ("Pod", "Network", "Stress", "IO", "DNS", "HTTP", "Time")
}
DURATION = r"-?(\d+(\.\d+)?(ns|us|ms|s|m|h))+"
SUBDOMAIN = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"


def check_pods(spec):
    assert spec["selector"].keys() & {"pods", "labelSelectors", "expressionSelectors"}, "it would select all"
    assert all(spec["selector"].values())
    assert (spec["mode"] in ("one", "all"), "value" in spec) == (True, False)


def check_fault(kind, spec):
    check_pods(spec)
    action = spec.get("action")
    durations = [spec.get(key) for key in ("duration", "timeOffset", "delay")]
    if kind == "PodChaos":
        assert action != "container-kill" or spec["containerNames"]
    elif kind == "NetworkChaos":
        check_pods(spec["target"])
        assert action == "partition" or spec[action]
        assert spec["direction"] == "to" or "externalTargets" not in spec
        durations[2] = spec.get("delay", {}).get("latency")
        assert action != "loss" or 0 < float(spec["loss"]["loss"]) <= 100
        assert action != "bandwidth" or re.fullmatch(r"[1-9]\d*[kmgt]?bps", spec["bandwidth"]["rate"])
    elif kind == "StressChaos":
        assert [stressor["workers"] > 0 for stressor in spec["stressors"].values()] == [True]
    elif kind == "IOChaos":
        assert (bool(spec["volumePath"]), 0 <= spec["percent"] <= 100) == (True, True)
        assert spec["errno" if action == "fault" else "delay"]
    elif kind == "HTTPChaos":
        assert (spec["target"] in ("Request", "Response"), spec["port"] > 0) == (True, True)
        assert spec.get("method", "GET").isupper()
        assert "replace" not in spec or spec["target"] == "Response"
    elif kind == "TimeChaos":
        assert spec["timeOffset"]
    assert all(re.fullmatch(DURATION, one) for one in durations if one is not None)


def check_workflow(spec):
    templates = {template["name"]: template for template in spec["templates"]}
    assert (len(templates), spec["entry"] in templates) == (len(spec["templates"]), True)
    for name, template in templates.items():
        kind, branches = template["templateType"], template.get("conditionalBranches", [])
        # Its node's name, which is this and a suffix, becomes a label's value.
        assert (bool(re.fullmatch(SUBDOMAIN, name)), len(name) <= 57) == (True, True), name
        assert bool(template.get("children")) == (kind in ("Serial", "Parallel"))
        assert {*template.get("children", ()), *(branch["target"] for branch in branches)} <= templates.keys()
        if kind in (*KEYS, "Suspend"):
            assert re.fullmatch(DURATION, template["deadline"])
        if kind in KEYS:
            assert "duration" not in template[KEYS[kind]]
            check_fault(kind, template[KEYS[kind]])
        if kind == "Task":
            (branch,) = branches
            assert (branch["expression"], templates[branch["target"]]["abortWithStatusCheck"]) == (
                "exitCode != 0",
                True,
            )
