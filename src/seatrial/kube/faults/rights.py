"""Rights that faults need, beyond those of any run. Each is a verb, and a resource as kubectl writes it."""

EPHEMERAL_CONTAINERS = (
    ("patch", "pods/ephemeralcontainers"),
    ("create", "pods/attach"),
    ("get", "pods/attach"),
)
POINT_SERVICES = (("get", "services"), ("patch", "services"))
"""For a relay behind a Service."""
EVICT = (("create", "pods/eviction"),)
LIST_NODES = (("list", "nodes"),)
CORDON = (
    *LIST_NODES,
    ("get", "nodes"),
    ("patch", "nodes"),
    ("create", "clusterroles.rbac.authorization.k8s.io"),
    ("create", "clusterrolebindings.rbac.authorization.k8s.io"),
)
