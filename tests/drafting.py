"""Small inputs for drafts of journeys, and the drafts as a user's seatrial.yaml would have them."""

import json
import re

import yaml

from seatrial.kube.drafts.block import journeys_block
from seatrial.kube.drafts.draft import Drafts
from seatrial.kube.drafts.files import draft_from_file
from seatrial.kube.drafts.from_routes import draft_from_routes
from seatrial.kube.drafts.targets import Targets
from seatrial.kube.manifests.read import load_yaml
from seatrial.kube.settings import Settings
from tests.systems import service, system, thing, workload


def app(*names):
    return [one for name in names for one in (workload(name), service(name))]


def ingress(paths, host="shop.example", **annotations):
    listed = [
        {"path": path, "pathType": "Prefix", "backend": {"service": {"name": name, "port": {"number": 80}}}}
        for path, name in paths.items()
    ]
    spec = {"rules": [{"host": host, "http": {"paths": listed}}]}
    made = thing("Ingress", "shop", "networking.k8s.io/v1", spec=spec)
    made["metadata"]["annotations"] = {
        f"nginx.ingress.kubernetes.io/{name.replace('_', '-')}": value for name, value in annotations.items()
    }
    return made


def kept(text):
    """As if the user kept every draft."""
    return re.sub(r"(?m)^#(?=journeys:|  )", "", text)


class Drafted:
    def __init__(self, folder, document=None, objects=None, service=None):
        targets, found = Targets(system(folder / "app", *(objects or app("web"))), service), Drafts()
        if document is None:
            draft_from_routes(targets, found)
        else:
            (folder / "visit").write_text(json.dumps(document))
            draft_from_file(folder / "visit", targets, found)
        self.text = journeys_block(found, "a test")
        self.reasons = {draft.name: "; ".join(draft.reasons) for draft in found.drafts}
        self.active = (yaml.safe_load(self.text) or {}).get("journeys", {})
        self.all = load_yaml(kept(self.text).encode(), "kept")["journeys"] or {}
        self.checked = Settings.model_validate({"journeys": self.all}).journeys
        assert self.all == {draft.name: draft.journey for draft in found.drafts}
        assert not any(self.checked[name].may_change_something for name in self.active)


def as_json(schema):
    return {"content": {"application/json": {"schema": schema}}}


def fields(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def openapi(paths, **more):
    return {"openapi": "3.0.3", "info": {"title": "t"}, "paths": paths} | more


TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
_ORDER = {"$ref": "#/components/schemas/Order"}
ORDERS = openapi(
    {
        "/orders": {
            "get": {"responses": {"200": as_json({"type": "array", "items": _ORDER})}},
            "post": {"requestBody": as_json(_ORDER), "responses": {"201": as_json(_ORDER)}},
        },
        "/orders/{orderId}": {
            "parameters": [{"name": "orderId", "in": "path", "required": True, "schema": NUMBER}],
            "get": {"responses": {"200": as_json(_ORDER)}},
            "delete": {},
        },
    },
    components={
        "schemas": {
            "Order": fields(
                "id",
                "name",
                "count",
                id=NUMBER | {"readOnly": True},
                name=TEXT,
                count=NUMBER | {"minimum": 2},
            )
        }
    },
)


def entry(request, sent=None, answer=None, *, status=200, kind="application/json", headers=None, sets=None):
    method, url = request.split(" ", 1)
    made = {
        "method": method,
        "url": f"https://shop.example{url}" if url.startswith("/") else url,
        "headers": [{"name": name, "value": value} for name, value in (headers or {}).items()],
    }
    if sent is not None:
        body_type, text = sent if isinstance(sent, tuple) else ("application/json", json.dumps(sent))
        made["postData"] = {"mimeType": body_type, "text": text}
    response = {"status": status, "content": {"mimeType": kind, "text": json.dumps(answer)}}
    return {
        "request": made,
        "response": response | {"headers": [{"name": "Set-Cookie", "value": sets or ""}]},
    }


def har(*entries):
    return {"log": {"entries": list(entries)}}
