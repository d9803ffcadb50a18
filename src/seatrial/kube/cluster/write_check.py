"""The end of a trial that checks writes: get the journeys working again, then read back every run."""

from collections.abc import Collection, Mapping

from seatrial.core.concurrency import together
from seatrial.core.errors import SeatrialError
from seatrial.core.events import EventKind
from seatrial.core.methods import writes
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.helpers.channel import HelperChannel
from seatrial.kube.cluster.observe.writes import LONGEST_READING, read_back
from seatrial.kube.cluster.recorder import Recorder
from seatrial.kube.planning.program_checks import STUCK_AFTER
from seatrial.kube.probes.choice import Probe


def reading_seconds(probes: Mapping[str, Probe]) -> float:
    """The longest that reading back can take."""
    verifies = (probe.journey.verify for probe in probes.values() if probe.journey)
    return max((verify.within + LONGEST_READING for verify in verifies if verify), default=0)


async def redeploy_if_stuck(
    copy: Copy, targets: Collection[str], used: Collection[str], recorder: Recorder
) -> None:
    """A caller that never connects again is another check's finding. Here it only keeps us from reading."""
    await until(lambda: all(map(copy.whole, targets)))
    if await until(recorder.is_steady, STUCK_AFTER):
        return
    # No other trial uses these, since they lead to our victim.
    callers = [copy.workloads[one] for one in sorted(copy.system.leading_to(targets).intersection(used))]
    stuck = [workload for workload in callers if workload.calls and not workload.holds_state]
    for workload in stuck:
        recorder.note(EventKind.REDEPLOYED, workload.subject)
    await together(map(copy.rebuild, stuck))
    await until(lambda: all(copy.whole(workload.subject) for workload in stuck))
    if not await until(recorder.is_steady, STUCK_AFTER):
        raise SeatrialError(
            "the journey did not work again after the fault, so its writes were not read back"
        )


async def verify_writes(
    copy: Copy, channel: HelperChannel, probes: Mapping[str, Probe], target: str, recorder: Recorder
) -> None:
    read = await together(
        read_back(
            copy,
            channel,
            name.removesuffix(" writes"),
            probe,
            list(recorder.runs[name]),
            compares_replicas=target in copy.system.services[probe.target].backends,
        )
        for name, probe in probes.items()
    )
    operations = [operation for some in read for operation in some]
    redeployed = [event.about for event in recorder.history.happened(EventKind.REDEPLOYED)]
    if redeployed and writes.anomalies(operations).keys() - {"corrupt-write"}:
        recorder.problem(f"writes were missing, but redeploying {', '.join(redeployed)} may have lost them")
    recorder.history.operations = operations
