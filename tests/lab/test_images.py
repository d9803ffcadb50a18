"""The built images and the stand-in, in pods."""

import json

import pytest

FETCH = """
import urllib.request, urllib.error
try:
    print(urllib.request.urlopen(urllib.request.Request({url!r}, headers={headers!r}), timeout=10).status)
except urllib.error.HTTPError as error:
    print(error.code)
except OSError as error:
    print(error)
"""


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


@pytest.fixture(scope="module", autouse=True)
def pods(space, locked_down):
    pod, service = space.pod, space.service
    site = {"site.conf.template": 'server { listen 8080; return 200 "${WORD} $uri"; }'}
    redis_caps = {"drop": ["all"], "add": ["CHOWN", "SETGID", "SETUID"]}
    each_second = {"periodSeconds": 1}
    space.create(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "site"}, "data": site},
        *(
            service("web"),
            service("cache", 6379),
            service("front", target=8079),
            service("back"),
            service("late"),
        ),
        pod("client", "python:3.12.11-alpine3.22", args=["sleep", "900"], securityContext=locked_down),
        pod(
            "web",
            "docker.io/library/nginx@sha256:" + "0" * 64,
            {"volumes": [{"name": "site", "configMap": {"name": "site"}}]},
            imagePullPolicy="Always",
            env=env(WORD="hello"),
            volumeMounts=[{"name": "site", "mountPath": "/etc/nginx/templates"}],
        ),
        pod(
            "cache",
            "redis:alpine",
            args=["--maxmemory", "10mb"],
            securityContext={"readOnlyRootFilesystem": True, "capabilities": redis_caps},
        ),
        pod(
            "k6",
            "grafana/k6:1.2.3",
            {"restartPolicy": "Never"},
            args=["version"],
            securityContext=locked_down,
        ),
        pod(
            "front",
            "acme/front:1",
            {"initContainers": [{"name": "migrate", "image": "acme/migrate", "command": ["false"]}]},
            command=["/app/server"],
            env=env(BACK="http://back/api", CACHE="cache:6379"),
            securityContext=locked_down,
            startupProbe={"exec": {"command": ["/app/check"]}, "failureThreshold": 60, **each_second},
            readinessProbe={"grpc": {"port": 7000}, **each_second},
            livenessProbe={"httpGet": {"port": 8443, "scheme": "HTTPS"}, **each_second},
        ),
        pod("back", "acme/back", env=env(FRONT="front", LATE="late"), securityContext={"runAsNonRoot": True}),
    )
    space.ready("client", "web", "cache", "front", "back")


def status(space, url, **headers):
    return space.python("client", FETCH.format(url=url, headers=headers))


def test_nginx_serves_its_page_and_logs_the_request(space):
    space.eventually(lambda: status(space, "http://web/index.html"), "200")
    assert '"GET /index.html HTTP/1.1" 200' in space("logs", "web")
    note = space.substituted("web")["main"]
    assert (note["kind"], note["detail"]) == ("rebuilt", "nginx 1.22.1 from Debian packages")


def test_nginx_fills_templates_and_keeps_its_own_variables(space):
    fetch = ("exec", "web", "--", "wget", "-qO-", "http://127.0.0.1:8080/there")
    space.eventually(lambda: space(*fetch, check=False), "hello /there")


def test_redis_takes_options_and_other_clients_and_saves_as_its_own_user(space):
    ask = ("exec", "cache", "--", "redis-cli", "-h", "cache")
    space.eventually(lambda: space(*ask, "config", "get", "maxmemory", check=False), "maxmemory\n10485760\n")
    assert space(*ask, "save") == "OK\n"
    assert space("exec", "cache", "--", "stat", "-c", "%U", "/data/dump.rdb") == "redis\n"


def test_python_has_its_compiled_standard_library(space):
    code = "import asyncio, bz2, ctypes, lzma, os, sqlite3, ssl, uuid; print(os.path.exists(ssl.__cached__))"
    assert space.python("client", code) == "True"


def test_k6_is_the_entrypoint(space):
    space.eventually(lambda: space("logs", "k6", check=False)[:9], "k6 v1.2.3")


def test_a_stand_in_is_recorded(space):
    assert space.substituted("front") == {
        "migrate": {"image": "acme/migrate", "kind": "stand-in", "detail": "exits 0"},
        "main": {
            "image": "acme/front:1",
            "kind": "stand-in",
            "detail": "listens on 7000, 8443, 8079; calls back, cache",
        },
    }


def test_a_failure_passes_along_a_chain_with_a_cycle_but_not_to_probes(space):
    space.eventually(lambda: status(space, "http://front/any/path"), "503")
    assert status(space, "http://front/", **{"User-Agent": "kube-probe/1.34"}) == "200"
    space.create(space.pod("late", "acme/late"))
    space.eventually(lambda: status(space, "http://front/any/path"), "200")
    assert "SECURITY ATTACK" not in space("logs", "cache")


def test_a_pod_applied_twice_keeps_its_substitute(space):
    manifest = json.dumps(space.pod("twice", "acme/twice", args=["serve"]))
    for _ in range(2):
        space("apply", "--server-side", "--force-conflicts", "-f-", stdin=manifest)
    assert space.get("pod/twice")["spec"]["containers"][0]["image"] == "lab.invalid/stand-in:built"
    assert space.substituted("twice")["main"]["image"] == "acme/twice"


def test_an_invalid_reference_is_left_to_fail(space):
    space.create(space.pod("invalid", "acme/Not::valid"))
    reason = "-ojsonpath={.status.containerStatuses[0].state.waiting.reason}"
    space.eventually(lambda: space("get", "pod/invalid", reason), "InvalidImageName")
    assert space.substituted("invalid") is None
