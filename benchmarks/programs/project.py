"""Writes a system out as an ordinary project: k8s/, seatrial.yaml, and a folder for each program."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from benchmarks.programs.systems import Workload
from seatrial.core.documents import digest
from seatrial.kube.source.edits import SourceEdit, applied


class BlockDumper(yaml.SafeDumper):
    """Writes a text of several lines as a block."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if "\n" in data else None)


BlockDumper.add_representer(str, BlockDumper.represent_str)


class _PlainDumper(BlockDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def project_files(
    workloads: Sequence[Workload], settings: Mapping[str, object], edits: Sequence[SourceEdit]
) -> dict[str, str]:
    files, builds, tested = {}, {}, {}
    for workload in workloads:
        image = None
        if program := workload.program:
            source = {f"{program.folder}/{name}": text for name, text in program.files().items()}
            files |= source
            builds[f"shop/{program.folder}"] = {"context": program.folder}
            # A lab has one image for each reference, so systems that share a lab need tags of their own.
            image = f"shop/{program.folder}:{digest(_edited(source, edits))}"
            if program.test:
                tested[workload.name] = {"source": {"test": program.test}}
        files[f"k8s/{workload.name}.yaml"] = _as_yaml(*workload.objects(image))
    config = {"builds": builds, "workloads": tested, "rate": 10, "copies": 1, **settings}
    files["seatrial.yaml"] = _as_yaml({key: value for key, value in config.items() if value != {}})
    if unknown := {edit.file for edit in edits} - files.keys():
        raise ValueError(f"the project has no {', '.join(sorted(unknown))}")
    return _edited(files, edits)


def write_files(folder: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def _edited(files: Mapping[str, str], edits: Sequence[SourceEdit]) -> dict[str, str]:
    by_file = {name: [edit for edit in edits if edit.file == name] for name in files}
    return {name: applied(text, by_file[name]) if by_file[name] else text for name, text in files.items()}


def _as_yaml(*documents: object) -> str:
    return yaml.dump_all(documents, Dumper=_PlainDumper, sort_keys=False)
