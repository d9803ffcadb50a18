"""A PersistentVolumeClaim for a single store's data folder. `storage` says where that is safe."""

from seatrial.core.documents import free_name
from seatrial.core.finding import Repair
from seatrial.kube.diagnosis import causes
from seatrial.kube.repairs import storage
from seatrial.kube.repairs.context import AnsweredCause, RepairContext
from seatrial.kube.repairs.storage import StoreFolder
from seatrial.kube.system.fields import Body, dig, insert_before, items
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import Workload

KIND = "claim"
ANSWERS = [AnsweredCause(causes.DATA_LOST)]


def propose(context: RepairContext) -> Repair | None:
    workload = context.workload
    if not (folder := storage.folder_at_risk(workload)) or storage.doubt(context.system, workload):
        return None
    return context.repair(
        f"keep {folder.data.folder} on a new claim of {folder.size}",
        cost=_cost(workload, folder),
        premise=_premise(workload, folder),
        behavioural=workload.subject in context.baseline.stand_ins,
        **params_for(context.system, workload),
    )


def params_for(system: System, workload: Workload) -> Body:
    return {"name": storage.claim_name(system, workload)}


def _cost(workload: Workload, folder: StoreFolder) -> str:
    cost = (
        f"applying it replaces the pod, so the data now in {folder.data.folder} is lost unless you dump it "
        f"first and restore it afterwards; a volume of {folder.size}, which ties the pod to a zone or a node"
    )
    if workload.kind == "Deployment" and workload.strategy.get("type") != "Recreate":
        cost += "; each rollout is a short outage, since Recreate stops the old pod first"
    return cost


def _premise(workload: Workload, folder: StoreFolder) -> str:
    premise = (
        f"The cluster has a default StorageClass, and the data fits in {folder.size}. It stays at one "
        "replica, and nothing relies on its starting empty: first-start scripts and passwords apply once."
    )
    if workload.kind == "Deployment":
        premise += " A deleted pod stops before its replacement on the same node opens the files."
    if folder.security.get("runAsNonRoot") and not {"runAsUser", "fsGroup"} & set(folder.security):
        premise += " The cluster assigns an fsGroup, as OpenShift does."
    if folder.is_redis:
        premise += " Without appendonly, a crash still loses what Redis wrote since its last snapshot."
    return premise


def apply(workload: Workload, params: Body) -> None:
    if not (folder := storage.folder_at_risk(workload)):
        return
    namespace = workload.body["metadata"].get("namespace")
    # A StatefulSet gets a plain claim too, because the API server refuses a change to its claim templates.
    workload.added.append(
        {
            "apiVersion": "v1",
            "kind": storage.CLAIM,
            "metadata": {"name": params["name"]} | ({"namespace": namespace} if namespace else {}),
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": folder.size}}},
        }
    )
    _mount(workload.pod_spec, folder, params["name"])
    _let_it_write(workload.pod_spec, folder)
    workload.single_writer = True
    if workload.kind == "Deployment":
        # A rolling update would wait for the volume for ever, or run two writers on one node.
        insert_before(workload.body["spec"], "template", "strategy", {"type": "Recreate"})


def _mount(pod: Body, folder: StoreFolder, claim: str) -> None:
    container, mount, volume = folder.container, folder.mount, folder.volume
    if not (mount and volume):
        taken = {one["name"] for one in (*items(pod, "volumes"), *items(container, "volumeMounts"))}
        volume = {"name": free_name("data", taken)}
        mount = volume | {"mountPath": folder.data.folder}
        pod["volumes"] = [*items(pod, "volumes"), volume]
        container["volumeMounts"] = [*items(container, "volumeMounts"), mount]
    volume.pop("emptyDir", None)
    volume["persistentVolumeClaim"] = {"claimName": claim}
    # The top of a real volume holds lost+found, which initdb and mysqld take for someone else's data.
    if folder.needs_subfolder:
        variable = {"name": "PGDATA", "value": str(folder.path / "pgdata")}
        container["env"] = [*items(container, "env"), variable]
    elif not mount.get("subPath"):
        mount["subPath"] = "data"


def _let_it_write(pod: Body, folder: StoreFolder) -> None:
    """An id is added only beside a fixed one. OpenShift assigns both, and refuses any other."""
    if (user := folder.security.get("runAsUser")) and dig(pod, "securityContext", "fsGroup") is None:
        group = {"fsGroup": folder.security.get("runAsGroup") or user}
        insert_before(pod, "containers", "securityContext", (pod.get("securityContext") or {}) | group)
