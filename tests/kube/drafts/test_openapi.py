import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from seatrial.core.errors import InputError
from seatrial.kube.probes.scripts.journey import read_back, run_journey
from tests.drafting import NUMBER, ORDERS, TEXT, Drafted, app, as_json, fields, ingress, openapi


def test_a_collection_gives_a_read_a_write_and_a_list_with_its_item(tmp_path):
    drafted = Drafted(tmp_path, ORDERS)
    assert list(drafted.active) == ["get-orders"]
    assert drafted.all["create-order"]["verify"] == {
        "path": "/orders/{order_id}",
        "applied": {"/name": "seatrial-{id}"},
    }
    assert drafted.all["browse-orders"]["steps"][0]["save"] == {"order_id": "/0/id"}
    assert "DELETE" not in json.dumps(drafted.all) and "DELETE /orders/{orderId}" in drafted.text


def test_a_drafted_write_runs_and_its_loss_is_seen(tmp_path):
    orders = {}

    class Shop(BaseHTTPRequestHandler):
        def do_POST(self):
            order = json.loads(self.rfile.read(int(self.headers["content-length"])))
            if order.keys() == {"name", "count"} and order["count"] >= 2:
                orders["/orders/7"] = order | {"id": 7}
            self.path = "/orders/7"
            self.do_GET()

        def do_GET(self):
            self.send_response(200 if self.path in orders else 404)
            self.end_headers()
            self.wfile.write(json.dumps(orders.get(self.path)).encode())

    journey = Drafted(tmp_path, ORDERS).checked["create-order"].model_dump(mode="json", exclude_none=True)
    with HTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        order = {"journey": journey, "host": "127.0.0.1", "port": server.server_port, "variables": {}}
        try:
            done = run_journey(order)
            assert done["result"] == "ok" and read_back(order | done)[0] == "applied"
            orders.clear()
            assert read_back(order | done)[0] == "absent"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("where", "schema", "path", "is_active"),
    [
        ("query", {"enum": ["a b", "c"]}, "/things?q=a%20b", True),
        ("query", {"default": False}, "/things?q=false", True),
        ("query", TEXT, "/things?q=test", False),
        ("path", {"example": 17}, "/things/17", False),
        ("path", {"enum": ["new"]}, "/things/new", True),
    ],
)
def test_a_read_is_active_only_without_a_guess(tmp_path, where, schema, path, is_active):
    get = {"parameters": [{"name": "q", "in": where, "required": True, "schema": schema}]}
    drafted = Drafted(tmp_path, openapi({"/things/{q}" if where == "path" else "/things": {"get": get}}))
    assert [one["steps"] for one in drafted.all.values()] == [[{"path": path}]]
    assert bool(drafted.active) == is_active


def test_a_login_is_a_variable_that_must_be_set(tmp_path, monkeypatch):
    document = openapi(
        {"/mine": {"get": {}}, "/open": {"get": {"security": []}}},
        security=[{"jwt": []}],
        components={"securitySchemes": {"jwt": {"type": "http", "scheme": "Bearer"}}},
    )
    monkeypatch.delenv("SEATRIAL_TOKEN", raising=False)
    drafted = Drafted(tmp_path, document)
    assert list(drafted.active) == ["get-open"] and "SEATRIAL_TOKEN" in drafted.reasons["get-mine"]
    assert drafted.all["get-mine"]["steps"][0]["headers"] == {"Authorization": "Bearer ${SEATRIAL_TOKEN}"}
    monkeypatch.setenv("SEATRIAL_TOKEN", "t")
    assert len(Drafted(tmp_path, document).active) == 2


def test_swagger_2_with_cycles_a_form_and_a_base_path(tmp_path):
    node = {"$ref": "#/definitions/Node"}
    password = {
        "name": "password",
        "in": "formData",
        "type": "string",
        "required": True,
        "default": "hunter2",
    }
    document = {
        "swagger": "2.0",
        "host": "api:8080",
        "basePath": "/v1/",
        "paths": {
            "/nodes": {"post": {"parameters": [{"name": "body", "in": "body", "schema": node}]}},
            "/login": {"post": {"parameters": [password]}},
        },
        "definitions": {"Node": {"allOf": [node, fields(size=NUMBER, children={"items": node})]}},
    }
    drafted = Drafted(tmp_path, document, app("web", "api")).all
    step = {"method": "POST", "path": "/v1/nodes", "json": {"size": 1, "children": []}}
    assert drafted["post-nodes"] == {"service": "api", "steps": [step]}
    assert drafted["post-login"]["steps"][0]["form"] == {"password": "${SEATRIAL_PASSWORD}"}


def test_an_integer_stays_one_when_its_bound_is_a_float(tmp_path):
    body = as_json(fields(count=NUMBER | {"exclusiveMinimum": 2.0}))
    assert "{count: 3}" in Drafted(tmp_path, openapi({"/a": {"post": {"requestBody": body}}})).text


def test_a_ref_to_another_file_is_a_reason(tmp_path):
    document = openapi({"/a": {"post": {"requestBody": as_json({"$ref": "other.yaml#/A"})}}})
    assert "other.yaml#/A" in Drafted(tmp_path, document).reasons["post-a"]


def test_the_service_comes_from_a_route_or_the_user(tmp_path):
    route = ingress({"/api(/|$)(.*)": "api"}, rewrite_target="/$2")
    public = ORDERS | {
        "servers": [{"url": "https://{at}/api", "variables": {"at": {"default": "shop.example"}}}]
    }
    assert Drafted(tmp_path, public, [*app("web", "api"), route]).active["get-orders"] == {
        "service": "api",
        "headers": {"Host": "shop.example"},
        "steps": [{"path": "/orders"}],
    }
    with pytest.raises(InputError, match="--service with one of web, api"):
        Drafted(tmp_path, ORDERS, app("web", "api"))
    assert Drafted(tmp_path, ORDERS, app("web", "api"), "api").active["get-orders"]["service"] == "api"


def test_the_number_of_journeys_is_bounded(tmp_path):
    drafted = Drafted(tmp_path, openapi({f"/things{n}": {"get": {}} for n in range(50)}))
    assert len(drafted.all) == 4 and "Left out 46 (over the limit" in drafted.text
