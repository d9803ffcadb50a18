"""Claims get volumes, and nodes have zones."""


def claim(name, mode, **spec):
    spec |= {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}


def user(space, name, of):
    volumes = {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": of}}]}
    mounts = [{"name": "v", "mountPath": "/v"}]
    return space.pod(name, "busybox", volumes, command=["sleep", "600"], volumeMounts=mounts)


def test_the_nodes_lie_in_two_zones(space):
    zones = [
        node["metadata"]["labels"]["topology.kubernetes.io/zone"] for node in space.get("nodes")["items"]
    ]
    assert zones == ["zone-a", "zone-a", "zone-b"]


def test_a_volume_of_any_class_has_one_writer_outlasts_its_pod_and_goes_with_its_claim(space):
    space.create(claim("data", "ReadWriteOncePod", storageClassName="gp3"), user(space, "first", "data"))
    space.ready("first")
    space("exec", "first", "--", "sh", "-c", "echo kept > /v/file")
    space.create(user(space, "second", "data"))
    space.eventually(lambda: "ReadWriteOncePod" in str(space.get("pod/second")["status"]), True)

    space("delete", "pod/first")
    space.ready("second")
    assert space("exec", "second", "--", "cat", "/v/file") == "kept\n"

    volume = space.get("pvc/data")["spec"]["volumeName"]
    space("delete", "pod/second", "pvc/data")
    space.eventually(lambda: volume in space("get", "pv", "-oname"), False)


def test_a_claim_with_the_most_annotations_that_kubernetes_allows_gets_its_volume(space):
    large = claim("large", "ReadWriteOnce")
    # The API writes each of these as six bytes.
    large["metadata"]["annotations"] = {"note": "<" * 250_000}
    space.create(large, user(space, "reader", "large"))
    space.ready("reader")
    assert space.get("pvc/large")["status"]["phase"] == "Bound"
