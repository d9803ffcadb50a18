"""Hands a patch over, whichever place proved it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from seatrial.core.errors import InputError
from seatrial.core.finding import Repair, variant_of
from seatrial.core.plan import Plan
from seatrial.cycle.patch import unified_diff, write_copy
from seatrial.kube.manifests.edit import EditError
from seatrial.kube.manifests.read import Tree
from seatrial.kube.probes.validation import validation_files
from seatrial.kube.repairs.catalogue import by_target, repaired_tree
from seatrial.kube.system import System


class Delivery:
    preface = b""
    """Stands above a patch that is not empty. `git apply` and `patch` pass over it."""

    def __init__(self, source: Path, system: System) -> None:
        self._source, self._system = source, system
        self._last = ("", system.tree)

    def undeliverable(self, repairs: Sequence[Repair]) -> dict[str, str]:
        """Editing reads every file again, so the patch is tried whole, and halved only if that fails."""
        try:
            self._fixed(repairs)
        except (EditError, InputError) as error:
            targets = list(by_target(repairs))
            first = set(targets[: len(targets) // 2])
            halves = ([r for r in repairs if (r.target in first) == side] for side in (True, False) if first)
            found = {target: why for half in halves for target, why in self.undeliverable(half).items()}
            return found or {targets[-1]: str(error)}
        return {}

    def deliver(self, repairs: Sequence[Repair], folder: Path) -> None:
        fixed = self._fixed(repairs)
        patch = unified_diff(self._system.tree, fixed)
        (folder / "fixes.patch").write_bytes(patch and self.preface + patch)
        write_copy(self._source, fixed, folder / "fixed")

    def validation(self, plan: Plan) -> Iterator[tuple[str, str]]:
        return validation_files(self._system, plan)

    def _fixed(self, repairs: Sequence[Repair]) -> Tree:
        if self._last[0] != variant_of(repairs):
            self._last = (variant_of(repairs), repaired_tree(self._system, repairs))
        return self._last[1]
