"""A namespace of its own for each module that uses the lab."""

import json
import time
import uuid
from dataclasses import dataclass
from typing import Any

import pytest


@dataclass
class Space:
    kubectl: Any
    name: str

    def __call__(self, *arguments, **options):
        return self.kubectl(f"--namespace={self.name}", *arguments, **options)

    def create(self, *objects):
        self("create", "-f-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def get(self, name):
        return json.loads(self("get", name, "-ojson"))

    def ready(self, *pods):
        self("wait", "--for=condition=Ready", "--timeout=120s", *(f"pod/{pod}" for pod in pods))

    def python(self, pod, code):
        return self("exec", pod, "--", "python3", "-c", code).strip()

    def substituted(self, pod):
        annotations = self.get(f"pod/{pod}")["metadata"].get("annotations", {})
        return json.loads(annotations.get("seatrial.dev/substituted", "null"))

    @staticmethod
    def pod(name, image, spec=None, **container):
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, "labels": {"app": name}},
            "spec": {
                "terminationGracePeriodSeconds": 1,
                "containers": [{"name": "main", "image": image, **container}],
                **(spec or {}),
            },
        }

    @staticmethod
    def service(name, port=80, target=None):
        spec = {"selector": {"app": name}, "ports": [{"port": port, "targetPort": target or port}]}
        return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}

    @staticmethod
    def eventually(read, expected):
        deadline = time.monotonic() + 90
        while (found := read()) != expected and time.monotonic() < deadline:
            time.sleep(0.3)
        assert found == expected


@pytest.fixture(scope="module")
def space(kubectl):
    space = Space(kubectl, f"lab-{uuid.uuid4().hex[:8]}")
    kubectl("create", "namespace", space.name)
    space("wait", "--for=create", "serviceaccount/default")
    yield space
    kubectl("delete", "namespace", space.name, "--wait=false", "--ignore-not-found")


@pytest.fixture(scope="session")
def locked_down():
    return {
        "runAsNonRoot": True,
        "runAsUser": 10001,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
    }
