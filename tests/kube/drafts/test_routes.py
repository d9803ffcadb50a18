import pytest

from tests.drafting import Drafted, app, ingress
from tests.systems import service, thing, workload


def asking(path):
    return [workload(readinessProbe={"httpGet": {"path": path, "port": 80}}), service()]


def test_only_a_path_that_the_pod_is_known_to_answer_is_active(tmp_path):
    drafted = Drafted(tmp_path, objects=[*asking("/"), *app("api"), ingress({"/": "web", "/api": "api"})])
    home = {"service": "web", "headers": {"Host": "shop.example"}, "steps": [{"path": "/"}]}
    assert drafted.active == {"web-home": home}
    assert "may have no page" in drafted.reasons["api-api"]
    assert not Drafted(tmp_path, objects=[*app("web"), ingress({"/": "web"})]).active


def test_health_checks_and_missing_services_are_listed(tmp_path):
    drafted = Drafted(tmp_path, objects=[*asking("/healthz"), ingress({"/healthz": "web", "/x": "gone"})])
    assert not drafted.all and "health checks" in drafted.text and "Ingress/shop /x" in drafted.text


GATEWAY_RULE = {
    "matches": [{"path": {"value": "/api"}}],
    "filters": [{"urlRewrite": {"path": {"type": "ReplacePrefixMatch", "replacePrefixMatch": "/v2"}}}],
    "backendRefs": [{"name": "canary", "weight": 1}, {"name": "web", "port": 81, "weight": 9}],
}
ISTIO_RULE = {
    "match": [{"uri": {"prefix": "/api"}}],
    "rewrite": {"uri": "/v2"},
    "route": [{"destination": {"host": "web.default.svc.cluster.local", "port": {"number": 81}}}],
}
OPENSHIFT = {"host": "a.example", "path": "/v2", "to": {"name": "web"}, "port": {"targetPort": 8081}}


@pytest.mark.parametrize(
    ("kind", "api", "spec"),
    [
        ("HTTPRoute", "gateway.networking.k8s.io/v1", {"hostnames": ["a.example"], "rules": [GATEWAY_RULE]}),
        ("VirtualService", "networking.istio.io/v1", {"hosts": ["a.example"], "http": [ISTIO_RULE]}),
        ("Route", "route.openshift.io/v1", OPENSHIFT),
    ],
)
def test_each_kind_gives_the_host_port_and_rewritten_path(tmp_path, kind, api, spec):
    ports = [{"name": "a", "port": 80}, {"name": "b", "port": 81, "targetPort": 8081}]
    objects = [workload(), service(ports=ports), thing(kind, "r", api, spec=spec)]
    assert Drafted(tmp_path, objects=objects).all == {
        "web-v2": {"service": "web", "port": 81, "headers": {"Host": "a.example"}, "steps": [{"path": "/v2"}]}
    }


def test_a_pattern_is_rewritten_and_a_wildcard_is_no_host(tmp_path):
    route = ingress({"/shop(/|$)(.*)": "web"}, "*.example", rewrite_target="/$2")
    drafted = Drafted(tmp_path, objects=[*app("web"), route])
    assert drafted.all == {"web-home": {"service": "web", "steps": [{"path": "/"}]}}
