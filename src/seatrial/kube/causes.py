"""The causes that the rules know, each with its advice."""

from seatrial.core.finding import Cause
from seatrial.kube.workload import Workload

BARE_POD = Cause(
    id="bare-pod",
    text="It is a bare Pod: when it is lost, nothing replaces it.",
    advice="Run it from a controller, such as a Deployment.",
)
SINGLE_REPLICA = Cause(
    id="single-replica",
    text="It has one replica, so any loss of that pod is an outage.",
    advice="Run at least two replicas.",
)
TOO_FEW_REPLICAS = Cause(
    id="too-few-replicas",
    text="The share of requests sent to one lost replica is over the budget.",
    advice="Run more replicas, or have callers retry.",
)
NO_READINESS = Cause(
    id="no-readiness-probe",
    text="A new pod gets requests before it can answer them.",
    advice="Give it a readiness probe that passes only once it serves.",
)
ABRUPT_STOP = Cause(
    id="no-graceful-stop",
    text="A stopping pod closes while the nodes still send it requests.",
    advice="Keep serving for a few seconds after the stop begins, with a preStop pause.",
)
ONE_NODE = Cause(
    id="one-node",
    text="All of its replicas were on one node, and went together.",
    advice="Spread the replicas across nodes, and give them a disruption budget.",
)
BUDGET_BLOCKS = Cause(
    id="budget-blocks-eviction",
    text="Its disruption budget refused eviction until the deadline, which stalls every drain.",
    advice="Let the budget allow one pod down, and let a replacement run on another node.",
)
ROLLOUT_EMPTIES = Cause(
    id="rollout-stops-all",
    text="A rollout stops every old pod before a new one is ready.",
    advice="Use RollingUpdate with maxUnavailable: 0, if two versions can run side by side.",
)
NEVER_ANSWERS = Cause(
    id="never-answers",
    text="Its pods become ready, but its Service does not answer.",
    advice="Check the Service's targetPort against the program's port, and check the probed path.",
)
SELECTS_NOTHING = Cause(
    id="selects-nothing",
    text="Its selector matches no workload in these manifests.",
    advice="Check the selector against the pods' labels.",
)
CANNOT_SCHEDULE = Cause(
    id="cannot-schedule",
    text="A new pod fits on no node, so the workload never gets all its pods.",
    advice="Loosen its affinity, spread or requests; or set maxUnavailable: 1, so that a rollout makes room.",
)
VOLUME_IN_USE = Cause(
    id="volume-in-use",
    text="A new pod waits for a ReadWriteOnce volume that a pod on another node keeps.",
    advice="Use one replica with the Recreate strategy, or a StatefulSet with a claim for each pod.",
)
KILLED_STARTING = Cause(
    id="killed-while-starting",
    text="Its liveness or startup probe kills it before it has started.",
    advice="Give it a startup probe that allows for its slowest start.",
)
NODE_LOSS = Cause(
    id="silent-node-loss",
    text="Requests go to the pods of a lost node until the cluster notices, which takes most of a minute.",
    advice="No manifest hides this. Have callers time out and retry, and keep replicas on several nodes.",
)
CALLEE_LOST = Cause(
    id="callee-lost",
    text="It kept ready pods, but the node held others' pods too, and it calls other Services.",
    advice="Mend the workloads that it calls first, or have it retry.",
)
FAULTS_COMBINE = Cause(
    id="overlapping-faults",
    text="It does not withstand these faults, one so soon after another.",
    advice="Have planned events wait, with a disruption budget and maxUnavailable: 0; or add a replica.",
)
NO_RECOVERY = Cause(
    id="no-recovery",
    text="It did not return to all its ready replicas by the deadline.",
    advice="See the events in the trial's history for what the new pods were waiting on.",
)
UNEXPLAINED = Cause(
    id="unexplained",
    text="Requests failed for a reason that the rules cannot name.",
    advice="Compare the samples and the events in the trial's history.",
)


def single_replica(workload: Workload) -> Cause:
    if not workload.holds_state:
        return SINGLE_REPLICA
    advice = (
        f"It holds state ({workload.holds_state}), so more replicas would be separate copies of the data. "
        "Use the store's own replication, an operator or a managed service, and have callers retry."
    )
    return SINGLE_REPLICA.model_copy(update={"advice": advice})
