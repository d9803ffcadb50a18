"""What earlier searches of a system covered and found."""

from collections.abc import Mapping

from seatrial.core.documents import digest
from seatrial.kube.explore.space import FaultSequence
from seatrial.kube.faults.catalogue import TimedFault
from seatrial.store.memory import Searches, StoredFault

Signature = tuple[tuple[str, str], ...]
"""A scenario without its timing. The search keeps one break for each signature."""


def signature_of(faults: FaultSequence) -> Signature:
    return tuple((fault.target, fault.kind) for fault in faults)


class SearchMemory:
    def __init__(self, stored: Searches, fingerprints: Mapping[str, str]) -> None:
        """A fingerprint changes with anything that could change a workload's trials."""
        self._fingerprints = fingerprints
        self._covered = {mark: set(stored.covered.get(mark, [])) for mark in fingerprints.values()}
        self.breaks = _breaks_in(stored)
        self._read = set(self.breaks)

    def __len__(self) -> int:
        return sum(map(len, self._covered.values()))

    def __contains__(self, faults: FaultSequence) -> bool:
        return self._key(faults) in self._covered[self._fingerprints[faults[0].target]]

    def cover(self, faults: FaultSequence) -> None:
        self._covered[self._fingerprints[faults[0].target]].add(self._key(faults))

    def add_to(self, stored: Searches) -> None:
        """Keeps what another search has added since this one began."""
        covered = {mark: keys.union(stored.covered.get(mark, [])) for mark, keys in self._covered.items()}
        stored.covered = {mark: sorted(keys) for mark, keys in covered.items() if keys}
        others = [faults for faults in _breaks_in(stored) if faults not in self._read]
        breaks = {signature_of(faults): faults for faults in (*others, *self.breaks)}
        stored.breaks = [[StoredFault(*fault) for fault in faults] for faults in breaks.values()]

    def _key(self, faults: FaultSequence) -> str:
        return digest([(self._fingerprints[fault.target], fault.kind, fault.after) for fault in faults])


def _breaks_in(stored: Searches) -> list[FaultSequence]:
    return [tuple(TimedFault(*fault) for fault in faults) for faults in stored.breaks if faults]
