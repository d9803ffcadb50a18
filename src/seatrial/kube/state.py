"""Tells what holds state, from its configuration. More replicas of such a thing are not redundancy."""

import re

from seatrial.kube.fields import Body, items, strings
from seatrial.kube.workload import Workload

STORE_PORTS = {
    1433: "SQL Server",
    1521: "Oracle",
    1883: "an MQTT broker",
    2181: "ZooKeeper",
    2379: "etcd",
    3306: "MySQL",
    4222: "NATS",
    5432: "PostgreSQL",
    5672: "an AMQP broker",
    5984: "CouchDB",
    6379: "Redis",
    7687: "Neo4j",
    9042: "Cassandra",
    9092: "Kafka",
    9200: "Elasticsearch",
    11211: "memcached",
    26257: "CockroachDB",
    27017: "MongoDB",
}
_STORE_IMAGES = re.compile(
    r"(^|[-_])(redis|valkey|keydb|memcached|mysql|mariadb|percona|postgres(ql)?|postgis|timescaledb|mongo(db)?"
    r"|cassandra|scylla|couchdb|couchbase|elasticsearch|opensearch|etcd|zookeeper|kafka|rabbitmq|activemq|nats"
    r"|mosquitto|minio|influxdb|clickhouse|neo4j|cockroach(db)?|mssql|prometheus|consul|vault|db)($|[-_\d])"
)
_CLIENTS_OF_STORES = re.compile(r"exporter|express|commander|admin|proxy|client|[-_]ui$")
_STORE_PROGRAMS = re.compile(
    r"(?:^|bin/|[;&]\s*|\bexec\s+|-c\s+)"
    r"((?:redis|valkey|keydb|nats|rabbitmq)-server|mongod|mysqld|mariadbd|postgres|memcached|etcd)(?=\s|$)"
)
_EMBEDDED = re.compile(r"\b(sqlite3?:(?!/*:memory:)|jdbc:(?:h2:file|derby|hsqldb:file))|\.sqlite3?\b")
LASTING_VOLUMES = (
    "persistentVolumeClaim",
    "hostPath",
    "nfs",
    "iscsi",
    "fc",
    "rbd",
    "cephfs",
    "glusterfs",
    "awsElasticBlockStore",
    "gcePersistentDisk",
    "azureDisk",
    "azureFile",
    "cinder",
    "vsphereVolume",
    "portworxVolume",
    "flexVolume",
)


def image_name(container: Body) -> str:
    return re.split(r"[:@]", container["image"].rpartition("/")[2])[0]


def command_line(container: Body) -> str:
    return " ".join(strings([container.get("command"), container.get("args")]))


def store_run_by(container: Body) -> str | None:
    """The store that its image or its command names."""
    if _STORE_IMAGES.search(image := image_name(container)) and not _CLIENTS_OF_STORES.search(image):
        return image
    return found[1] if (found := _STORE_PROGRAMS.search(command_line(container))) else None


def holds_state(workload: Workload) -> str | None:
    """Why the workload seems to hold state, or None."""
    if workload.kind == "StatefulSet":
        return "it is a StatefulSet"
    ports = [port["containerPort"] for c in workload.containers for port in items(c, "ports")]
    ports += [workload.endpoint(port)[1] for service in workload.services for port in service.tcp_ports]
    for port in ports:
        if port in STORE_PORTS:
            return f"it listens on port {port}, as {STORE_PORTS[port]} does"
    for container in workload.containers:
        if program := store_run_by(container):
            return f"it runs {program}"
    if any(_EMBEDDED.search(text) for _, text in workload.configuration):
        return "its configuration names a database in a local file"
    mounts = [mount for container in workload.containers for mount in items(container, "volumeMounts")]
    written = {mount.get("name") for mount in mounts if not mount.get("readOnly")}
    for volume in items(workload.pod_spec, "volumes"):
        if volume.get("name") in written and any(kind in volume for kind in LASTING_VOLUMES):
            return f"it writes to the volume {volume['name']}"
    return None
