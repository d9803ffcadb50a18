"""What memory may add to a plan in each environment, and what a change voids."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatrial.core.earlier import EarlierAttempt
from seatrial.cycle.memory.voiding import void
from seatrial.kube.faults.catalogue import TimedFault
from seatrial.kube.planning.additions import Additions
from seatrial.kube.planning.scenarios import choose_plan, name_of
from seatrial.kube.settings import Settings
from seatrial.kube.simulator.pair import SimulatorPair
from seatrial.store.memory import Fingerprints, KnownBreak, KnownFinding, Results
from tests.systems import budget, sound, system

WEB = "Deployment/web"


@pytest.fixture
def additions(tmp_path):
    """Gives all that later runs would add, one run after another, until nothing is left."""
    app, settings = system(tmp_path, *sound(), budget(maxUnavailable=1)), Settings()
    simulators = SimulatorPair(app, settings, [], 0)
    simulators.deploy()

    def added(where, *findings, without=()):
        baseline = simulators.baseline([WEB])
        baseline = replace(baseline, faults=baseline.faults - set(without))
        usual = choose_plan(app, baseline, settings, 0)
        results = Results(covered={s.name: [WEB] for s in usual.scenarios}, findings=list(findings))
        extend = Additions(system=app, settings=settings, scripts=(), where=where, wants_new=not findings)
        found = {}
        for _ in range(200):
            extended = extend(usual, usual, baseline, results)
            found |= {s.name: s for s in extended.plan.scenarios[len(usual.scenarios) :]}
            results.covered |= {name: [WEB] for name in extended.new}
            if not extended.new:
                return [tuple(fault.kind for _, fault in s.timed_faults) for s in found.values()]
        raise AssertionError("it never ran out")

    return added


def test_a_real_cluster_gets_only_single_faults_of_the_usual_kinds_that_cordon_nothing(additions):
    assert sorted(additions("cluster")) == [("eviction",), ("forced-delete",), ("graceful-delete",)]


def test_nothing_is_added_that_the_environment_may_not_do(additions):
    added = additions("lab", without=("drain", "node-rotation", "forced-delete"))
    assert {kind for kinds in added for kind in kinds} == {"graceful-delete", "eviction", "rolling-restart"}


@pytest.mark.parametrize("kinds", [("node-pods-delete",), ("drain",), ("crash", "crash")])
def test_a_riskier_known_break_is_repeated_on_the_lab_and_not_on_a_real_cluster(additions, kinds):
    faults = [TimedFault(WEB, kind, float(after)) for after, kind in enumerate(kinds)]
    scenarios = {name_of(faults): KnownBreak(faults=[tuple(one) for one in faults], steady_states=[])}
    finding = KnownFinding(subject=WEB, cause="any", target=WEB, scenarios=scenarios)
    assert (additions("lab", finding), additions("cluster", finding)) == ([kinds], [])


NAMES = st.sampled_from("abcdef")


@given(st.dictionaries(NAMES, st.lists(NAMES, max_size=2)), st.sets(NAMES, max_size=2))
def test_a_change_voids_exactly_what_depends_on_it(calls, changed):
    def reach(name):
        found = {name}
        for _ in "abcdef":
            found |= {called for one in found for called in calls.get(one, ())}
        return found

    results = Results(
        fingerprints=Fingerprints(workloads=dict.fromkeys("abcdef", "old")),
        calls=calls,
        covered={name: [name] for name in "abcdef"},
        rejected=[EarlierAttempt(target=name, digest=name, summary="", reason="") for name in "abcdef"],
    )
    now = Fingerprints(workloads={name: "new" if name in changed else "old" for name in "abcdef"})
    void(results, now)
    kept = {name for name in "abcdef" if not reach(name) & changed}
    assert set(results.covered) == kept
    assert {one.target for one in results.rejected} == kept - {name for one in changed for name in reach(one)}
    assert void(results, now).scenarios == 0
