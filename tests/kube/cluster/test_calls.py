"""Finding calls in pods' tables of sockets. No cluster is needed."""

import socket
import sys
from pathlib import Path

import pytest

from seatrial.kube.cluster.observe.calls import calls_in
from seatrial.kube.cluster.observe.sockets import TABLES, Sockets, parse_sockets
from tests.systems import service, system, workload

HOSTS = {"Service/web": "10.96.0.1", "Service/db": "10.96.0.2", "Service/db-metrics": "10.96.0.3"}
OWNERS = {"10.1.0.1": "Deployment/web", "10.1.0.2": "Deployment/db", "10.1.0.3": "Deployment/db"}


@pytest.mark.skipif(sys.platform != "linux", reason="the tables are Linux's")
def test_the_kernels_own_tables_show_a_connection_from_both_ends():
    with socket.create_server(("127.0.0.2", 0)) as server:
        port = server.getsockname()[1]
        with socket.create_connection(("127.0.0.2", port), source_address=("127.0.0.3", 0)):
            tables = [Path(table).read_text() for table in TABLES if Path(table).exists()]
    sockets = parse_sockets("".join(tables).splitlines())
    assert ("127.0.0.2", port) in sockets.outgoing and ("127.0.0.3", port) in sockets.incoming


def test_an_ipv6_socket_may_hold_either_kind_of_address():
    own = "0" * 32
    lines = [
        f"   0: {own}:9C40 0000000000000000FFFF00000200600A:1538 01 00000000:00000000",
        f"   1: {own}:9C41 000000FD000000000000000001000000:1538 06 00000000:00000000",
        "cat: can't open '/proc/net/tcp': No such file or directory",
    ]
    assert parse_sockets(lines) == Sockets({("10.96.0.2", 5432), ("fd00::1", 5432)}, set(), {"10.96.0.2"})


@pytest.mark.parametrize(
    ("subject", "outgoing", "incoming", "called"),
    [
        ("web", {("10.96.0.2", 80)}, set(), ["Service/db"]),
        pytest.param("web", {("10.1.0.2", 80)}, set(), ["Service/db"], id="at a pod's address"),
        pytest.param("db", set(), {("10.1.0.1", 80)}, ["Service/db"], id="seen only by the callee"),
        pytest.param("web", {("10.96.0.2", 81), ("10.1.0.2", 81)}, set(), [], id="no Service's port"),
        pytest.param("web", {("10.96.0.3", 9100)}, set(), [], id="metrics"),
        pytest.param("db", {("10.1.0.3", 80)}, set(), [], id="its own peer"),
        pytest.param("db", set(), {("10.1.9.9", 80)}, [], id="the kubelet or our probe"),
    ],
)
def test_what_counts_as_a_call(tmp_path, subject, outgoing, incoming, called):
    of_db = {"selector": {"app": "db"}}
    headless, metrics = (
        service("db-pods", clusterIP="None", **of_db),
        service("db-metrics", port={"port": 9100}, **of_db),
    )
    found = system(tmp_path, workload(), service(), workload("db"), headless, service("db"), metrics)
    calls = calls_in(found, HOSTS, OWNERS, [(f"Deployment/{subject}", Sockets(outgoing, incoming, set()))])
    assert [(caller, one.subject) for caller, one in calls] == [("Deployment/web", name) for name in called]
