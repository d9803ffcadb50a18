"""The system under test: its structure, which workloads may be scaled, and its defects."""

from seatrial.core.errors import InputError
from seatrial.kube.diagnosis import stop_order
from seatrial.kube.diagnosis.defect import Defect
from seatrial.kube.manifests.read import Tree
from seatrial.kube.references.catalogue import find_defects
from seatrial.kube.scaling.decision import mark_unscalable
from seatrial.kube.settings import Settings
from seatrial.kube.source.files import Sources
from seatrial.kube.system.structure import SystemStructure
from seatrial.kube.system.untried import list_untried
from seatrial.kube.system.workload import KINDS, declared_port, target_of

_MOST_LISTED = 10


class NoWorkloads(InputError):
    pass


class System(SystemStructure):
    """The structure, with the results of the checks that read it."""

    def __init__(self, tree: Tree, settings: Settings | None = None) -> None:
        super().__init__(tree, settings)
        self.sources = Sources()
        """Set by whoever has read `seatrial.yaml`, which names them."""
        if not self.workloads:
            raise self._nothing_to_try()
        mark_unscalable(self, self.settings)
        self.defects = [*find_defects(self), *stop_order.find_defects(self.workloads.values())]
        self._attach_defects()
        # Whether a workload may be scaled depends on its Services, which this step can change.
        if self._detach_strays():
            mark_unscalable(self, self.settings)

    def affected_by(self, defect: Defect) -> list[str]:
        """The workloads that must be redeployed for the defect's correction to take effect."""
        changed = defect.correction.manifest if defect.correction else None
        users = (
            w.subject
            for w in self.workloads.values()
            if changed and (w.manifest is changed or any(budget is changed.body for budget in w.budgets))
        )
        return list(dict.fromkeys([*defect.workloads, *users]))

    def _nothing_to_try(self) -> InputError:
        tree = self.tree
        if self.refused:
            manifest = next(one for one in self.objects if id(one) in self.refused)
            return InputError(f"{manifest.where}: {self.refused[id(manifest)]}")
        kinds = ", ".join(sorted({m.kind for m in tree.manifests})) or "no Kubernetes objects"
        untried = [f"\n  Not tried: {one.subject}: {one.reason}" for one in list_untried(self)]
        if len(untried) > _MOST_LISTED:
            untried[_MOST_LISTED:] = [f"\n  And {len(untried) - _MOST_LISTED} more."]
        hint = "" if tree.manifests else " If it is an agent app, `seatrial init` says how to describe it."
        return NoWorkloads(
            f"{tree.root}: no workloads to try. Seatrial needs a Deployment, StatefulSet, DaemonSet, Rollout "
            f"or long-running Pod, and found {kinds}.{hint}{''.join(untried)}"
        )

    def _attach_defects(self) -> None:
        for defect in self.defects:
            for subject in defect.workloads:
                self.workloads[subject].defects.append(defect)
            changed = defect.correction.manifest if defect.correction else None
            if changed and changed.kind not in (*KINDS, "Rollout"):
                for subject in self.affected_by(defect):
                    self.workloads[subject].correctable[f"{changed.kind}/{changed.name}"] = changed

    def _detach_strays(self) -> bool:
        """Moves workloads that a Service selects by mistake from its `backends` to its `strays`.

        They are then not blamed when requests to that Service fail. Returns whether there are any.
        """
        too_wide = {d.service for d in self.defects if d.certain and d.cause.id == "selects-too-much"}
        for service in self.services.values():
            targets = [target_of(port) for port in service.tcp_ports]
            # With named target ports, Kubernetes itself leaves out the pods that lack the name.
            if service.subject not in too_wide and not all(isinstance(target, str) for target in targets):
                continue
            selected = [self.workloads[subject] for subject in service.backends if subject in self.workloads]
            strays = [
                workload
                for workload in selected
                if not any(
                    declared_port(c, target) for c in workload.running_containers for target in targets
                )
            ]
            if len(strays) == len(selected):
                continue
            for workload in strays:
                service.backends.remove(workload.subject)
                service.strays.append(workload.subject)
                workload.services = [one for one in workload.services if one is not service]
        return any(service.strays for service in self.services.values())
