"""Tells what holds state, from its configuration. More replicas of such a thing are not redundancy."""

import re

from seatrial.kube.fields import items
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
        program = re.split(r"[:@]", container["image"].rpartition("/")[2])[0]
        if _STORE_IMAGES.search(program) and not _CLIENTS_OF_STORES.search(program):
            return f"it runs {program}"
    mounts = [mount for container in workload.containers for mount in items(container, "volumeMounts")]
    written = {mount.get("name") for mount in mounts if not mount.get("readOnly")}
    for volume in items(workload.pod_spec, "volumes"):
        if volume.get("name") in written and any(kind in volume for kind in LASTING_VOLUMES):
            return f"it writes to the volume {volume['name']}"
    return None
