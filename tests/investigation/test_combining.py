from seatrial.core.finding import Repair
from seatrial.cycle.combining import added_to
from tests.kube.source.shop import API, edit


def step(kind, **params):
    return Repair(kind=kind, target=API, params=params, summary="", cost="")


def test_a_new_repair_takes_the_place_of_only_what_it_covers():
    timeout, elsewhere = edit("get(url)", "get(url, timeout=1)"), edit("get(url)", "x", file="api/other.py")
    retry = edit("return get(url)", "return retried(get, url, timeout=1)")
    standing = [step("replicas", count=2), step("readiness"), timeout, elsewhere]
    assert added_to(standing, [step("replicas", count=3), retry]) == [
        step("readiness"),
        elsewhere,
        step("replicas", count=3),
        retry,
    ]
    assert added_to(standing, [edit("import os", "import os, time")])[:4] == standing
    assert sorted(one.key for one in added_to(standing, [timeout])) == sorted(one.key for one in standing)


def test_two_additions_to_a_list_both_stay():
    first, second = (step("edit", action="set", object=API, path="/env/-", value=name) for name in "ab")
    assert added_to([first], [second]) == [first, second]
