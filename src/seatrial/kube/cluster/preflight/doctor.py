"""Asks a cluster what a run would find there. It deploys nothing, and leaves nothing."""

from typing import Literal

from pydantic import BaseModel

from seatrial.core.errors import InputError
from seatrial.kube.client import marks
from seatrial.kube.client.api import ApiError, ClusterAddress, connect
from seatrial.kube.cluster.cleanup.journal import UndoJournal
from seatrial.kube.cluster.cleanup.removal import remove
from seatrial.kube.cluster.copies.isolation import Isolation
from seatrial.kube.cluster.copies.namespaces import Namespaces
from seatrial.kube.cluster.helpers.helper_pod import HelperPod, container
from seatrial.kube.cluster.injectors.registry import cluster_faults
from seatrial.kube.cluster.preflight.capabilities import ClusterCapabilities, kinds_to_make
from seatrial.kube.cluster.preflight.needs import find_missing
from seatrial.kube.faults.catalogue import CHOOSABLE
from seatrial.kube.manifests.read import Manifest
from seatrial.kube.overrides import Overrides
from seatrial.kube.settings import Settings
from seatrial.kube.system.graph import System


class FaultSupport(BaseModel):
    fault: str
    allowed: bool
    how: str
    """By what means, or why not."""


class DoctorReport(BaseModel):
    format: Literal[1] = 1
    obstacles: list[str] = []
    """What prevents any run at all."""
    chaos_mesh: str
    faults: list[FaultSupport] = []
    missing: dict[str, list[str]] = {}


async def examine(address: ClusterAddress, settings: Settings, system: System | None) -> DoctorReport:
    overrides = Overrides(system, settings.override) if system else None
    kinds = kinds_to_make(system, overrides, settings) if system and overrides else None
    async with connect(address) as api:
        capabilities = await ClusterCapabilities.survey(api, settings, kinds, address.context)
        found = DoctorReport(chaos_mesh="")
        if capabilities.lacking:
            found.obstacles.append(f"This login {capabilities.refusal}.")
        else:
            journal = UndoJournal.begin(address, settings.namespace[:1])
            name, labels = next(iter(settings.namespace), f"seatrial-{journal.run}"), {marks.RUN: journal.run}
            namespaces = Namespaces(api, [name], labels, prepared=bool(settings.namespace))
            spec = {
                "containers": [container("python", settings.helper_images.python, cpu="50m", memory="48Mi")]
            }
            helper = HelperPod(
                api, namespaces.pods, "probe", {"namespace": name, "labels": labels}, spec, settings.helpers
            )
            try:
                await namespaces.open(capabilities.namespace_metadata)
                await api.create(pod := await helper.body("seatrial-rehearsal"), dry_run=True)
                await capabilities.try_namespace(api, pod)
                if system and overrides:
                    isolation = Isolation(
                        system,
                        journal.run,
                        name,
                        capabilities.copy_options(overrides, _placeholders(settings)),
                    )
                    found.missing = (await find_missing(api, system, isolation)).needed_by
            except (InputError, ApiError) as error:
                found.obstacles.append(str(error))
            finally:
                await namespaces.close()
                await remove(api, journal)
    found.chaos_mesh = capabilities.chaos_mesh
    for fault in (fault for fault in CHOOSABLE if fault in cluster_faults()):
        own = "by a relay behind the Service" if fault in capabilities.only_by_relay else "built in"
        how = (
            "by Chaos Mesh"
            if fault in capabilities.by_chaos_mesh
            else capabilities.hindrances.get(fault, own)
        )
        how = "no run is possible" if found.obstacles and fault in capabilities.faults else how
        found.faults.append(
            FaultSupport(fault=fault, allowed=fault in capabilities.faults and not found.obstacles, how=how)
        )
    return found


def _placeholders(settings: Settings) -> list[Manifest]:
    """Stand in for the Secrets that a run would copy. Only their names matter here, so none is read."""
    names = (one.partition("/")[2] for one in settings.copy_secret)
    return [Manifest({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": n}}, "", 1) for n in names]
