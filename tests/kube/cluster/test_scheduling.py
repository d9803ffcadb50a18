"""Which trials get which copy, and when. No cluster is needed."""

import asyncio
import itertools
import random

import pytest

from seatrial.core.concurrency import stop, together
from seatrial.kube.cluster.load_limiter import CAPACITY, TRIAL, LoadLimiter
from seatrial.kube.cluster.observe.exits import KILLED
from tests.kube.cluster.fake_copies import CALLS, HITS_ALL, FakeCluster, Span, now, on_the_fake_clock, subject


@pytest.mark.parametrize(
    ("first", "second", "kind", "overlap"),
    [
        ("web", "docs", "crash", True),
        ("web", "api", "crash", True),
        ("web", "web", "crash", False),
        ("web", "db", "crash", False),
        ("db", "web", "crash", False),
        ("web", "docs", HITS_ALL, False),
    ],
)
@on_the_fake_clock
async def test_trials_share_a_copy_only_if_neither_reaches_what_the_other_hits(first, second, kind, overlap):
    cluster = await FakeCluster.deployed()
    one, other = await together([cluster.trial(first), cluster.trial(second, kind=kind, after=1)])
    assert one.overlaps(other) == overlap


@on_the_fake_clock
async def test_trials_that_would_disturb_each_other_overlap_in_two_copies():
    cluster = await FakeCluster.deployed(copies=2)
    one, other = await together([cluster.trial("web"), cluster.trial("db")])
    assert one.overlaps(other) and one.copy is not other.copy


@on_the_fake_clock
async def test_waiting_trials_go_in_the_order_of_their_arrival():
    cluster = await FakeCluster.deployed()
    spans = await together(cluster.trial("web", after=0.37 * n) for n in range(5))
    assert spans == cluster.spans


@on_the_fake_clock
async def test_an_independent_trial_does_not_wait_behind_a_blocked_one():
    cluster = await FakeCluster.deployed()
    first, _, last = await together(
        cluster.trial(one, after=n) for n, one in enumerate(["db", "web", "docs"])
    )
    assert last.overlaps(first)


@on_the_fake_clock
async def test_a_trial_that_must_be_alone_overlaps_none_in_any_copy():
    cluster = await FakeCluster.deployed(copies=2)
    alone, *others = await together(
        [cluster.trial("docs", after=1, alone=True), cluster.trial("web"), cluster.trial("api", after=2)]
    )
    assert not any(alone.overlaps(other) for other in others)


@on_the_fake_clock
async def test_adopt_waits_for_a_trial_under_way_and_later_trials_meet_the_repair():
    cluster = await FakeCluster.deployed()
    under_way = asyncio.create_task(cluster.trial("web"))
    await asyncio.sleep(1)
    later = asyncio.create_task(cluster.trial("db", after=1))
    await cluster.adopt("db", 2)
    assert now() >= under_way.result().end
    assert (await later).replicas == 2


@on_the_fake_clock
async def test_old_pods_must_exit_after_a_repair_or_a_check_but_not_after_a_trial():
    cluster = await FakeCluster.deployed()
    (copy,), (slot,), docs = cluster.copies, cluster.slots, subject("docs")
    copy.waits_for_exit.clear()
    await cluster.adopt("docs", 2)
    await cluster.at_rest()
    slot.renew(docs)
    await cluster.at_rest()
    async with cluster.pool.borrow({docs}, [docs]):
        pass
    await cluster.at_rest()
    assert copy.waits_for_exit == [True, False, True]


@on_the_fake_clock
async def test_adopt_does_not_wait_for_a_trial_of_something_else():
    cluster = await FakeCluster.deployed()
    under_way = asyncio.create_task(cluster.trial("docs"))
    await asyncio.sleep(1)
    await cluster.adopt("db", 2)
    assert not under_way.done()
    await under_way


@on_the_fake_clock
async def test_a_renewal_and_a_trial_that_is_getting_ready_do_not_wait_for_each_other():
    cluster = await FakeCluster.deployed()
    cluster.copies[0].lease_seconds = 5
    getting_ready = asyncio.create_task(cluster.trial("web"))
    await asyncio.sleep(1)
    await cluster.adopt("db", 2)
    assert isinstance(await getting_ready, Span)


@pytest.mark.parametrize("cancel_at", [1, 12, 17], ids=["in the queue", "getting ready", "running"])
@on_the_fake_clock
async def test_a_cancelled_trial_holds_nothing(cancel_at):
    cluster = await FakeCluster.deployed()
    cluster.copies[0].lease_seconds = 5
    first = asyncio.create_task(cluster.trial("web", seconds=5))
    cancelled = asyncio.create_task(cluster.trial("db"))
    await asyncio.sleep(cancel_at)
    await stop([cancelled])
    await first
    assert isinstance(await cluster.trial("db", kind=HITS_ALL, alone=True), Span)


@on_the_fake_clock
async def test_the_victim_of_a_cancelled_trial_is_renewed():
    cluster = await FakeCluster.deployed()
    (copy,), cancelled = cluster.copies, asyncio.create_task(cluster.trial("web"))
    await asyncio.sleep(5)
    copy.rebuilds.clear()
    await stop([cancelled])
    await cluster.at_rest()
    assert [rebuilt for rebuilt, _, _ in copy.rebuilds] == [subject("web")]


@pytest.mark.parametrize("restarted", ["web", "db"], ids=["its victim", "a bystander"])
@on_the_fake_clock
async def test_no_trial_meets_a_pod_that_has_restarted(restarted):
    cluster = await FakeCluster.deployed()
    earlier = asyncio.create_task(cluster.trial("web"))
    await asyncio.sleep(5)
    cluster.copies[0].restart(subject(restarted))
    await earlier
    assert (await cluster.trial("web")).restarted == set()


@on_the_fake_clock
async def test_a_caller_that_exits_without_its_callee_is_renewed_after_it():
    cluster = await FakeCluster.deployed()
    (copy,) = cluster.copies
    copy.exits_without_callee.add(subject("web"))
    for name in ("web", "db", "docs"):
        copy.restart(subject(name))
    copy.rebuilds.clear()
    assert (await cluster.trial("web")).restarted == set()
    assert [rebuilt for rebuilt, _, _ in copy.rebuilds] == [subject("db"), subject("web")]


@on_the_fake_clock
async def test_a_caller_that_is_slow_to_exit_without_its_callee_does_not_exit_in_the_next_trial():
    cluster = await FakeCluster.deployed()
    (copy,) = cluster.copies
    copy.exits_without_callee.add(subject("web"))
    copy.seconds_to_exit, copy.earlier_exits[subject("web")] = 5, 1
    await cluster.trial("web", spoils=True)
    await cluster.at_rest()
    pods = copy.pods.of(subject("web"))
    await cluster.trial("web")
    assert [pod.restarts for pod in pods] == [0, 0]


@pytest.mark.parametrize("exits", [{}, {subject("web"): KILLED}])
@on_the_fake_clock
async def test_a_caller_that_has_not_exited_by_itself_is_renewed_together_with_its_callee(exits):
    cluster = await FakeCluster.deployed()
    (copy,) = cluster.copies
    copy.earlier_exits = exits
    copy.rebuilds.clear()
    await cluster.trial("web", spoils=True)
    await cluster.at_rest()
    (_, _, end_of_first), (_, start_of_second, _) = copy.rebuilds
    assert start_of_second < end_of_first


@on_the_fake_clock
async def test_a_program_that_restarts_at_every_start_is_renewed_only_once():
    cluster = await FakeCluster.deployed()
    (copy,) = cluster.copies
    copy.restarts_as_it_starts.add(subject("db"))
    copy.restart(subject("db"))
    copy.rebuilds.clear()
    for _ in range(3):
        assert (await cluster.trial("web")).restarted == {subject("db")}
    assert len(copy.rebuilds) == 1


@on_the_fake_clock
async def test_processes_are_shared_only_by_an_unkillable_victim_in_its_crash():
    cluster = await FakeCluster.deployed(copies=2)
    assert (await cluster.trial("db")).shared == set()
    cluster.copies[1].unkillable.add(subject("db"))
    stories = [("db", "crash"), ("db", "rolling-restart"), ("web", "crash")] * 3
    spans = await together(cluster.trial(name, kind=kind) for name, kind in stories)
    assert [span.shared for span in spans] == [{subject("db")}, set(), set()] * 3


@pytest.mark.parametrize("is_deleted", [True, False])
@on_the_fake_clock
async def test_a_pod_that_has_ended_fails_a_start_unless_it_is_being_deleted(is_deleted):
    cluster = await FakeCluster.deployed()
    (copy,), (slot,), docs = cluster.copies, cluster.slots, subject("docs")
    slot.renew(docs)
    await asyncio.sleep(1)
    pod = copy.pods.of(docs)[0]
    pod.body["status"]["phase"] = "Failed"
    pod.body["metadata"] |= {"deletionTimestamp": "now"} if is_deleted else {}
    ready_at = now() + 10
    copy.whole = lambda _: now() > ready_at
    await cluster.at_rest()
    assert slot.start_failed(docs) != is_deleted


@on_the_fake_clock
async def test_a_failed_rebuild_voids_one_trial_and_is_tried_again():
    cluster = await FakeCluster.deployed()
    cluster.copies[0].failing_rebuilds[subject("db")] = 1
    await cluster.adopt("db", 2)
    assert await cluster.trial("web") == "the cluster refuses it"
    assert (await cluster.trial("db")).replicas == 2


@on_the_fake_clock
async def test_a_repair_is_not_blamed_for_the_failed_rebuild_of_the_one_before():
    cluster = await FakeCluster.deployed()
    cluster.copies[0].failing_rebuilds[subject("db")] = 1
    await cluster.adopt("db", 2)
    await cluster.adopt("db", 3)
    assert (await cluster.trial("db")).replicas == 3


@on_the_fake_clock
async def test_a_borrowed_copy_keeps_trials_out_and_is_renewed():
    cluster = await FakeCluster.deployed()
    async with cluster.pool.borrow({subject("db")}, ["Service/web"]) as slot:
        waiting = asyncio.create_task(cluster.trial("api"))
        await asyncio.sleep(20)
        assert not cluster.spans
    span = await waiting
    renewed, _, ended = slot.copy.rebuilds[-1]
    assert renewed == subject("db") and ended <= span.start


@pytest.mark.parametrize("kind", ["crash", HITS_ALL])
@on_the_fake_clock
async def test_a_stream_of_later_trials_does_not_starve_one_that_waits(kind):
    cluster = await FakeCluster.deployed()

    async def keep_using_db(name, delay):
        await asyncio.sleep(delay)
        while True:
            await cluster.trial(name)

    streams = [asyncio.create_task(keep_using_db(*one)) for one in (("web", 0), ("api", 5))]
    try:
        assert isinstance(await cluster.trial("db", kind=kind, after=7), Span)
    finally:
        await stop(streams)


async def hold(limiter, load, seconds):
    async with limiter.take(load):
        began = now()
        await asyncio.sleep(seconds)
    return began


@on_the_fake_clock
async def test_a_load_over_the_capacity_runs_by_itself_and_is_not_overtaken():
    limiter = LoadLimiter()
    assert await together(hold(limiter, load, 10) for load in (1, 2 * CAPACITY, 1)) == [0, 10, 20]


@on_the_fake_clock
async def test_a_cancelled_holder_or_waiter_leaves_the_whole_capacity():
    limiter = LoadLimiter()
    tasks = [asyncio.create_task(hold(limiter, CAPACITY, 100)) for _ in range(3)]
    await asyncio.sleep(1)
    await stop(tasks)
    assert set(await together(hold(limiter, TRIAL, 10) for _ in range(CAPACITY // TRIAL))) == {1}


@pytest.mark.parametrize("seed", range(25))
@on_the_fake_clock
async def test_any_schedule_ends_and_keeps_trials_apart(seed):
    draw = random.Random(seed)
    jobs = draw.choice([1, 2, 8])
    cluster = await FakeCluster.deployed(copies=draw.randint(1, 3), jobs=jobs)
    names, adopted = list(CALLS), {}
    for copy in cluster.copies:
        copy.lease_seconds = draw.choice([0, 0.5, 3])
        copy.failing_rebuilds.update(subject(name) for name in draw.sample(names, draw.randint(0, 2)))

    async def adopt(name, count, after):
        await asyncio.sleep(after)
        adopted[name] = count
        await cluster.adopt(name, count)

    async def cancel(task, after):
        await asyncio.sleep(after)
        await stop([task])

    def trial():
        return cluster.trial(
            draw.choice(names),
            kind=HITS_ALL if draw.random() < 0.1 else "crash",
            seconds=draw.uniform(0.1, 4),
            after=draw.uniform(0, 30),
            alone=draw.random() < 0.15,
            spoils=draw.random() < 0.3,
        )

    await together(
        [
            *(trial() for _ in range(20)),
            *(cancel(asyncio.create_task(trial()), draw.uniform(0, 40)) for _ in range(5)),
            *(adopt(draw.choice(names), count, draw.uniform(0, 30)) for count in range(2, 6)),
        ]
    )
    await cluster.at_rest()

    assert cluster.spans
    for one, other in itertools.combinations(cluster.spans, 2):
        if one.overlaps(other):
            assert not (one.alone or other.alone)
            assert not (one.copy is other.copy and one.disturbs(other))
    for span in cluster.spans:
        running = sum(other.start <= span.start < other.end for other in cluster.spans)
        assert running <= min(jobs, CAPACITY // TRIAL)
        for rebuilt, start, end in span.copy.rebuilds:
            assert not (rebuilt in span.used and start < span.end and span.start < end - 1e-6)
    for copy, (name, count) in itertools.product(cluster.copies, adopted.items()):
        assert not copy.whole(subject(name)) or copy.workloads[subject(name)].replicas == count
