"""Finds the folder in which a data store keeps its data, and whether the data survives the pod."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from seatrial.kube.scaling.state import LASTING_VOLUMES, STORE_PORTS, image_name, store_run_by
from seatrial.kube.system.fields import Body, dig, items
from seatrial.kube.system.workload import Workload

_USUAL_FOLDERS = {
    "redis|valkey|keydb|neo4j|minio": "/data",
    "mysql|mariadb|percona": "/var/lib/mysql",
    "postg|timescale": "/var/lib/postgresql/data",
    "mongo": "/data/db",
    "cassandra": "/var/lib/cassandra",
    "couchdb": "/opt/couchdb/data",
    "elasticsearch": "/usr/share/elasticsearch/data",
    "opensearch": "/usr/share/opensearch/data",
    "clickhouse": "/var/lib/clickhouse",
    "mssql|sql server": "/var/opt/mssql",
    "rabbitmq": "/var/lib/rabbitmq",
}
_NAMED_FOLDER = re.compile(
    r"""(?:^|\s|--)(?:PGDATA|dir|data-?dir|dbpath)[\s=:]+["']?(/[^\s"']*)""", re.IGNORECASE
)
_CACHE_OR_REPLICA = re.compile(r"""\bsave[ \t]*(""|''|$|--)|allkeys-|\b(replica|slave)of\b""", re.MULTILINE)
_SQLITE_CHOSEN = re.compile(
    r"(?im)^\w*(db|database)_(driver|type|engine|dialect|client|connection) sqlite3?$"
)
_SQLITE_FILE = re.compile(r"(?im)^\w*(?:db|database|sqlite)\w* ([\w./-]+\.(?:db3?|sqlite3?))$")
_SQLITE_NOT_AT_RISK = re.compile(r"(?i)litestream|litefs|read_?only (true|1)")


class Data(NamedTuple):
    container: str
    folder: str
    lasts: bool
    """Whether the folder is on a persistent volume."""
    is_named: bool = False
    """Whether a setting names the folder."""
    is_guess: bool = False
    """No volume covers the folder that the program is known to use, so this is where one is mounted."""


def data_of(workload: Workload) -> Data | None:
    """Where a single-replica workload keeps its data, if it runs a known store or uses SQLite.

    Returns None for a cache. Also returns None for data on a host or network volume, because the test copy
    does not get that volume.
    """
    texts = "\n".join(f"{name} {text}" for name, text in workload.configuration)
    is_cache = _CACHE_OR_REPLICA.search(texts) and not re.search(r"appendonly\s+yes", texts)
    if workload.replicas != 1 or not workload.holds_state or is_cache:
        return None
    for container in workload.containers:
        if usual := usual_folder(container):
            named = _NAMED_FOLDER.search(texts)
            data = _data_in(workload, container, named[1] if named else usual)
            return data._replace(is_named=bool(named)) if data else None
    return _sqlite_data(workload, texts)


def _sqlite_data(workload: Workload, texts: str) -> Data | None:
    """The settings must select SQLite as well as name a file, which alone may be read-only data."""
    file = _SQLITE_FILE.search(texts)
    if not file or not _SQLITE_CHOSEN.search(texts) or _SQLITE_NOT_AT_RISK.search(texts):
        return None
    # Another container may copy the file elsewhere, or restore it.
    if len(workload.containers) > 1 or items(workload.pod_spec, "initContainers"):
        return None
    folder = PurePosixPath(file[1]).parent
    # A relative path starts at the image's working directory, which any volume might cover.
    if not folder.is_absolute() and items(workload.main, "volumeMounts"):
        return None
    return _data_in(
        workload, workload.main, str(folder) if folder.is_absolute() else file[1].rpartition("/")[0] or "."
    )


def major_version(container: Body) -> int:
    """The number with which its image's tag starts. Zero if there is none."""
    found = re.match(r"[^:@]+:(\d+)", container["image"].rpartition("/")[2])
    return int(found[1]) if found else 0


def usual_folder(container: Body) -> str | None:
    """The default data folder of the store that the container runs.

    A port alone proves nothing, because a proxy may use it too. It only identifies a store with a generic
    name, such as `orders-db`.
    """
    if not (store := store_run_by(container)):
        return None
    # From 18 on, the image keeps each major version's data in a folder of its own below this one.
    if image_name(container) in ("postgres", "postgis") and major_version(container) >= 18:
        return "/var/lib/postgresql"
    by_port = (STORE_PORTS.get(port["containerPort"], "").lower() for port in items(container, "ports"))
    found = (
        folder
        for name in (store, *by_port)
        for stores, folder in _USUAL_FOLDERS.items()
        if re.search(stores, name)
    )
    return next(found, None)


def _data_in(workload: Workload, container: Body, folder: str) -> Data | None:
    volumes = {volume.get("name"): volume for volume in items(workload.pod_spec, "volumes")}
    for template in items(workload.body, "spec", "volumeClaimTemplates"):
        volumes[dig(template, "metadata", "name")] = {"persistentVolumeClaim": {}}
    writable = (mount for mount in items(container, "volumeMounts") if not mount.get("readOnly"))
    mounts = {mount["mountPath"]: set(volumes.get(mount["name"], ())) for mount in writable}
    covering = sorted((path for path in mounts if PurePosixPath(folder).is_relative_to(path)), key=len)
    # If no volume covers the usual folder, assume that the data is where a data volume is mounted.
    elsewhere = [path for path, kinds in mounts.items() if kinds & {*LASTING_VOLUMES, "csi"}]
    elsewhere += [path for path, kinds in mounts.items() if "emptyDir" in kinds and "data" in path]
    if is_guess := bool(elsewhere and not covering):
        folder = elsewhere[0]
    kinds = mounts.get(covering[-1] if covering else folder, set())
    lasts = "persistentVolumeClaim" in kinds
    data = Data(container["name"], folder, lasts, is_guess=is_guess)
    return data if lasts or not kinds & {*LASTING_VOLUMES, "csi"} else None
