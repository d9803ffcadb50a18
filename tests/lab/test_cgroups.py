"""Layouts that one machine cannot all have, as plain folders."""

from pathlib import Path

import pytest

from seatrial.core.errors import SeatrialError
from seatrial.lab.cluster import cgroups
from seatrial.lab.cluster.cgroups import Hierarchy

ALL = "cpuset cpu io memory pids"


def test_v1_beside_an_empty_v2_mount():
    mounts = """\
1 0 0:1 / /cg/cpu,cpuacct rw shared:1 - cgroup cgroup rw,cpu,cpuacct
2 0 0:2 /box /cg/memory rw - cgroup cgroup rw,memory
3 0 0:3 / /cg/unified rw - cgroup2 cgroup2 rw"""
    assert cgroups.read("3:cpu,cpuacct:/\n2:memory:/box/me\n1:rdma:/\n0::/", mounts) == [
        Hierarchy("cpu,cpuacct", Path("/cg/cpu,cpuacct"), Path("/cg/cpu,cpuacct")),
        Hierarchy("memory", Path("/cg/memory"), Path("/cg/memory/me")),
    ]


def test_v2_beside_a_stray_v1_mount():
    mounts = "1 0 0:1 / /cg rw - cgroup2 cgroup2 rw,nsdelegate\n2 0 0:2 / /net rw - cgroup none rw,net_cls"
    assert cgroups.read("1:net_cls:/\n0::/a/b", mounts) == [Hierarchy("", Path("/cg"), Path("/cg/a/b"))]


def v2(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return Hierarchy("", root, root / "user/session")


def test_v2_goes_where_controllers_are_handed_down_and_keeps_the_callers_limits(tmp_path):
    files = {
        "cgroup.subtree_control": ALL,
        "user/cgroup.subtree_control": "memory pids",
        "user/memory.max": "9000",
        "user/cpu.max": "100000 100000",
        "user/session/cgroup.subtree_control": "",
        "user/session/memory.max": "10000",
        "user/session/cpu.max": "50000 10000",
        "user/session/pids.max": "max",
        "lab/cgroup.controllers": "cpu memory",
    }
    hierarchy = v2(tmp_path, files)
    assert cgroups.parent(hierarchy) == tmp_path
    cgroups.create(hierarchy, tmp_path / "lab", ["hub"])
    assert {path.name: path.is_dir() or path.read_text() for path in (tmp_path / "lab").iterdir()} == {
        "cgroup.controllers": "cpu memory",
        "cgroup.subtree_control": "+cpu +memory",
        "memory.max": "9000",
        "cpu.max": "100000 100000",
        "hub": True,
    }
    assert (tmp_path / "user/cgroup.subtree_control").read_text() == "memory pids"


def test_v2_without_the_controllers_says_what_to_do(tmp_path):
    files = {f"{level}cgroup.subtree_control": "pids" for level in ("", "user/", "user/session/")}
    with pytest.raises(SeatrialError, match="Delegate=yes"):
        cgroups.parent(v2(tmp_path, files))
