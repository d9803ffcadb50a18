"""Uncordons the nodes that one run cordoned. Usage: uncordon.py ANNOTATION RUN."""

import json
import os
import ssl
import sys
import urllib.request
from pathlib import Path
from typing import Any

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def call(method: str, path: str, body: object = None) -> Any:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
    request = urllib.request.Request(
        f"https://{f'[{host}]' if ':' in host else host}:{port}/api/v1/{path}",
        method=method,
        data=json.dumps(body).encode() if body else None,
        headers={
            "Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}",
            "Content-Type": "application/merge-patch+json",
        },
    )
    trust = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
    with urllib.request.urlopen(request, timeout=30, context=trust) as response:
        return json.load(response)


def main(annotation: str, run: str) -> None:
    undo = {"metadata": {"annotations": {annotation: None}}, "spec": {"unschedulable": None}}
    for node in call("GET", "nodes")["items"]:
        if node["metadata"].get("annotations", {}).get(annotation) == run:
            call("PATCH", f"nodes/{node['metadata']['name']}", undo)


if __name__ == "__main__":
    main(*sys.argv[1:])
