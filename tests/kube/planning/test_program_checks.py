"""Where the checks of programs are planned, what they watch, and whom they blame."""

from dataclasses import replace

import pytest

from seatrial.core.errors import InputError
from seatrial.core.finding import Finding, Known
from seatrial.core.history import History, Operation
from seatrial.kube.cluster.observe.measurements import Measurements
from seatrial.kube.diagnosis import causes
from seatrial.kube.explore.links import LinkPairsPlanner
from seatrial.kube.faults.catalogue import KINDS
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.planning.planner import KubePlanner
from seatrial.kube.planning.selection import UNUSED_LINK, left_untried
from seatrial.kube.probes.choice import Probe, probes_of
from seatrial.kube.settings import Settings
from seatrial.kube.system.graph import System
from tests.systems import read_tree, service, workload, write

BUY = {
    "service": "web",
    "steps": [{"method": "POST", "path": "/orders/{id}"}],
    "verify": {"path": "/orders/{id}", "applied": {"/paid": True}},
}
RESTART = "Deployment/{} dependency-restart to Service/redis"


def calling(name, *called):
    return workload(name, env=[{"name": f"{one.upper()}_URL", "value": f"http://{one}"} for one in called])


WEB = [calling("web", "redis"), service("web"), workload("redis", image="redis:7"), service("redis")]


class Planned:
    def __init__(self, folder, *objects, path="/", stand_ins=(), **settings):
        self.settings = Settings(**settings)
        system = self.system = System(read_tree(write(folder, *objects)), self.settings)
        self.baseline = KubeBaseline(
            targets=list(system.workloads),
            probes={s: Probe(type="http", target=s, port=80, path=path) for s in system.services},
            silent={},
            start_seconds=dict.fromkeys(system.workloads, 1),
            substituted=set(),
            stand_ins=frozenset(stand_ins),
            faults=set(KINDS),
            nodes=3,
            used_links=frozenset((w.subject, s.subject) for w in system.workloads.values() for s in w.calls),
        )
        self.planner = KubePlanner(system, self.settings)
        self.plan = self.planner.plan(self.baseline, 0)

    def named(self, word):
        return [scenario.name for scenario in self.plan.scenarios if word in scenario.name]

    def requests_in(self, name):
        return [state for state in self.plan.states_of(self.plan.scenario(name)) if not state.is_gauge]


def test_each_real_caller_sees_each_dependency_restart_and_may_fail_meanwhile(tmp_path):
    planned = Planned(tmp_path, *WEB)
    assert planned.named("dependency-restart") == [RESTART.format("web")]
    (state,) = planned.requests_in(RESTART.format("web"))
    assert (state.name, state.sudden.outage, state.sudden.lost_seconds) == (
        "Service/web recovery",
        None,
        None,
    )
    assert not planned.named("writes")
    assert not Planned(tmp_path, *WEB, stand_ins=["Deployment/web"]).named("dependency-restart")


def test_a_health_check_cannot_show_recovery_and_the_run_says_so(tmp_path):
    planned = Planned(tmp_path, *WEB, path="/healthz")
    assert not planned.requests_in(RESTART.format("web"))
    notes = left_untried(planned.system, planned.baseline, planned.settings)
    assert any("Only restarts" in note and "Deployment/web to Service/redis" in note for note in notes)


def test_a_caller_is_not_judged_by_a_request_that_another_caller_could_fail(tmp_path):
    front = [calling("front", "web", "stock"), service("front"), calling("stock", "redis"), service("stock")]
    planned = Planned(tmp_path, *WEB, *front)
    assert [state.name for state in planned.requests_in(RESTART.format("stock"))] == [
        "Service/stock recovery"
    ]


def test_a_caller_that_can_be_asked_is_not_judged_by_what_calls_it(tmp_path):
    planned = Planned(tmp_path, *WEB, calling("front", "web"), service("front"))
    assert [state.name for state in planned.requests_in(RESTART.format("web"))] == ["Service/web recovery"]


def test_a_journey_that_cannot_work_in_the_copy_is_in_no_scenario(tmp_path):
    planned = Planned(tmp_path, *WEB, journeys={"buy": BUY})
    plan = planned.planner.plan(replace(planned.baseline, unusable_journeys=frozenset({"buy"})), 0)
    assert not [state for state in plan.steady_states if state.probe["type"] == "journey"]
    assert not [scenario for scenario in plan.scenarios if "writes" in scenario.name]


def test_writes_are_checked_on_their_whole_way_and_at_a_worker_behind_a_store(tmp_path):
    others = [calling("worker", "redis"), calling("admin", "redis"), service("admin")]
    planned = Planned(tmp_path, *WEB, *others, journeys={"buy": BUY})
    crashed = {name.split()[0] for name in planned.named("writes-in-crash")}
    assert crashed == {"Deployment/web", "Deployment/redis", "Deployment/worker"}
    assert len(planned.named("writes-on-lost-reply")) == len(planned.named("writes-on-reset")) == 2
    assert "journey buy" in planned.plan.scenario("Deployment/redis crash").steady_states


def test_a_journey_brings_faults_on_the_links_that_it_uses_even_behind_a_health_check(tmp_path):
    assert not Planned(tmp_path, *CHAIN, path="/healthz").named("network-delay")
    planned = Planned(tmp_path, *CHAIN, path="/healthz", journeys={"buy": BUY})
    assert planned.named("network-delay")
    unused = planned.planner.plan(replace(planned.baseline, used_links=frozenset()), 0)
    assert not [s for s in unused.scenarios if s.fault.kind in ("network-delay", "lost-reply")]


def test_a_caller_that_stays_failing_is_told_if_its_store_came_back_empty(tmp_path):
    planned = Planned(tmp_path, *WEB)
    events, samples = [{"at": 1, "kind": "lifted"}], {"up": [(2, False), (3, False)]}
    history = History(scenario="s", events=events, samples=samples)
    (cause,) = planned.planner.diagnose(planned.plan.scenario(RESTART.format("web")), history, [])
    assert (cause.id, cause.place) == ("stays-failing", "Service/redis")
    assert cause.advice.startswith("Deployment/redis came back empty")


@pytest.mark.parametrize(
    ("check", "seconds", "cause", "advice"),
    [
        ("dependency-restart", 0.01, "stays-failing", "open a new one"),
        ("dependency-restart", 1, "stays-failing", "a pool that is used up"),
        ("dependency-slowdown", 0.01, "stays-failing", "open a new one"),
        ("dependency-slowdown", 1, "stays-overloaded", "drop queued requests"),
    ],
)
def test_requests_that_go_on_hanging_get_other_advice_than_those_that_fail_at_once(
    tmp_path, check, seconds, cause, advice
):
    planned = Planned(tmp_path, *WEB)
    events = [{"at": 1, "kind": "lifted"}, {"at": 62, "kind": "over-limit", "text": "failing-for"}]
    history = History(scenario="s", events=events, samples={"up": [(2, False, seconds), (3, False, seconds)]})
    (found,) = planned.planner.diagnose(planned.plan.scenario(*planned.named(check)), history, [])
    assert found.id == cause and advice in found.advice


@pytest.mark.parametrize(("workloads", "is_scaled"), [({}, False), ({"web": {"scale": "safe"}}, True)])
def test_a_program_whose_crash_loses_writes_is_not_given_more_replicas(tmp_path, workloads, is_scaled):
    planned = Planned(tmp_path, *WEB, journeys={"buy": BUY}, workloads=workloads)
    assert planned.planner.repair("Deployment/web", [causes.SINGLE_REPLICA], [])
    lost = Operation(journey="buy", id="1", at=1, outcome="ok", found=["absent"])
    scenario = planned.plan.scenario("Deployment/web writes-in-crash")
    Measurements(planned.system, 3).learn(scenario, History(scenario="s", landed=True, operations=[lost]))
    assert bool(planned.planner.repair("Deployment/web", [causes.SINGLE_REPLICA], [])) == is_scaled


CHAIN = [calling("front", "web"), service("front"), calling("web", "stock"), service("web")]
CHAIN += [workload("stock"), service("stock")]
ERRORS = "Deployment/web dependency-errors to Service/stock"


def test_the_checks_of_calls_send_the_real_requests_that_lead_to_the_caller(tmp_path):
    planned = Planned(tmp_path, *CHAIN, journeys={"buy": BUY | {"service": "front"}})
    probes = probes_of(planned.plan.states_of(planned.plan.scenario(ERRORS)))
    sent = {name: probe for name, probe in probes.items() if not probe.is_gauge}
    assert list(sent) == ["journey buy", "Service/web", "Service/front"]
    assert not sent["journey buy"].verifies
    assert not planned.requests_in(ERRORS)
    assert len(planned.requests_in("Deployment/web dependency-slowdown to Service/stock")) == 3


def test_a_stand_ins_timeouts_and_retries_are_not_measured(tmp_path):
    planned = Planned(tmp_path, *CHAIN, stand_ins=["Deployment/front"])
    assert "Service/front" not in probes_of(planned.plan.states_of(planned.plan.scenario(ERRORS)))


def test_a_link_that_only_a_health_check_leads_to_is_listed(tmp_path):
    planned = Planned(tmp_path, *WEB, path="/healthz")
    assert not planned.named("dependency-timeout")
    notes = left_untried(planned.system, planned.baseline, planned.settings)
    assert f"{UNUSED_LINK}: Deployment/web to Service/redis." in notes


def test_a_slow_store_is_no_finding_of_each_caller_unless_it_is_asked_for(tmp_path):
    assert not Planned(tmp_path, *WEB).named("network-delay")
    assert Planned(tmp_path, *WEB, faults=["network-delay"]).named("network-delay")
    assert Planned(tmp_path, *CHAIN).named("network-delay")


def test_a_headless_service_is_listed_where_only_a_relay_is_possible(tmp_path):
    planned = Planned(tmp_path, *CHAIN)
    baseline = replace(
        planned.baseline,
        only_by_relay=frozenset(name for name, kind in KINDS.items() if kind.by_relay),
        relay_obstacles={"Service/stock": "it is headless"},
    )
    names = [scenario.name for scenario in planned.planner.plan(baseline, 0).scenarios]
    assert [name for name in names if name.endswith("to Service/stock")] == [
        "Deployment/web dependency-restart to Service/stock"
    ]
    assert (
        sum("it is headless" in note for note in left_untried(planned.system, baseline, planned.settings))
        == 2
    )


@pytest.mark.parametrize(
    ("settings", "watched"),
    [
        ({"journeys": {"buy": BUY | {"optional": ["redis"]}}}, ["journey buy fallback"]),
        ({"services": {"redis": {"optional": True}}}, ["Service/web fallback"]),
    ],
)
def test_an_optional_dependency_is_cut_off_under_the_usual_budget(tmp_path, settings, watched):
    planned = Planned(tmp_path, *WEB, **settings)
    (name,) = planned.named("optional-dependency")
    assert [state.name for state in planned.requests_in(name) if state.sudden.outage] == watched
    (cause,) = planned.planner.diagnose(planned.plan.scenario(name), History(scenario=name), [])
    assert (cause.id, cause.place) == ("needs-optional-dependency", "Service/redis")


def test_an_optional_dependency_must_be_a_service(tmp_path):
    with pytest.raises(InputError, match=r"journeys\.buy\.optional: no Service reddis.*redis"):
        Planned(tmp_path, *WEB, journeys={"buy": BUY | {"optional": ["reddis"]}})


@pytest.mark.parametrize(
    ("tries", "subject", "is_unsure"),
    [
        ({"web": 4, "front": 16}, "Deployment/front", False),
        ({"web": 9, "front": 10}, "", False),
        ({"front": 16}, "", True),
    ],
)
def test_the_layer_that_multiplies_the_retries_is_blamed(tmp_path, tries, subject, is_unsure):
    planned = Planned(tmp_path, *CHAIN)
    requests = [
        {"name": name, "service": f"Service/{name}", "hops": name == "front", "seconds": 0, "result": "ok"}
        | {"link": link, "calls": calls}
        for name in tries
        for link, calls in (("healthy", 1), ("reset", tries[name]))
    ]
    history = History(
        scenario="s", requests=requests, events=[{"at": 1, "kind": "over-limit", "text": "tries-per-call"}]
    )
    (cause,) = planned.planner.diagnose(planned.plan.scenario(ERRORS), history, [])
    assert (cause.id, cause.subject, "any workload on the way" in cause.advice) == (
        "retry-amplification",
        subject,
        is_unsure,
    )


def test_a_finding_of_a_slow_dependency_covers_the_narrower_causes_on_its_link():
    known = Known(subject="Deployment/web", cause="slow-dependency", places=("Service/redis",))

    def finding(cause, place="Service/redis"):
        return Finding(
            subject=known.subject, cause=cause, status="open", explanation="", advice="", places=[place]
        )

    assert known.covers(finding("no-timeout"))
    assert not known.covers(finding("no-timeout", "Service/db")) and not known.covers(finding("wrong-answer"))


def test_faults_on_links_are_paired_where_one_request_may_meet_both(tmp_path):
    apart = [calling("admin", "audit"), service("admin"), workload("audit"), service("audit")]
    planned = Planned(tmp_path, *CHAIN, *apart)
    plan = LinkPairsPlanner(planned.system, planned.settings, ["network-partition"]).plan(planned.baseline, 0)
    (pair,) = [scenario for scenario in plan.scenarios if scenario.then]
    assert len(plan.scenarios) == 4
    assert pair.combines == (
        "Deployment/front network-partition to Service/web",
        "Deployment/web network-partition to Service/stock",
    )
