"""A small shop with source. Its API needs a store, may do without reviews, and has no timeouts."""

import yaml

from seatrial.kube.source.edits import SourceEdit, source_repair
from tests.systems import service, workload

API = "Deployment/api"
SERVER = """\
import json
import signal
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def serve(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                status, found = answer(self.command, self.path, body)
            except OSError:
                status, found = 502, {}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(found).encode())

        do_POST = do_GET

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    ThreadingHTTPServer(("", 8000), Handler).serve_forever()
"""
STORE = """\
import json

from server import serve

kept = {"/stars": {"stars": 47}}


def answer(method, path, body):
    if method == "POST":
        kept[path] = json.loads(body)
    return 200, kept.get(path, {"amount": 0})


serve(answer)
"""
PROGRAM = """\
import json
import os
from urllib.request import urlopen

from server import serve


def call(url, body=None):
    with urlopen(url, body) as reply:
        return json.load(reply)


def with_tax(amount):
    return round(amount * 1.2)


def answer(method, path, body):
    if path == "/page":
        stars = call("http://reviews:8000/stars")["stars"]
        return 200, {"title": "Rope", "stars": stars, "pod": os.uname().nodename}
    if not path.startswith("/orders/"):
        return 404, {}
    if method == "POST":
        call(f"http://store:8000{path}", body)
        return 200, {"order": path}
    return 200, call(f"http://store:8000{path}")


if __name__ == "__main__":
    serve(answer)
"""
TESTS = """\
import unittest

from api import with_tax


class Tax(unittest.TestCase):
    def test_it_is_a_fifth(self):
        self.assertEqual(with_tax(100), 120)
"""
FILES = {
    "api/Dockerfile": "FROM python:3.12-slim\nWORKDIR /app\nCOPY *.py ./\n",
    "api/api.py": PROGRAM,
    "api/server.py": SERVER,
    "api/tests/test_api.py": TESTS,
    "store/Dockerfile": "FROM python:3.12-slim\nCOPY . /app\n",
    "store/store.py": STORE,
    "store/server.py": SERVER,
}
SETTINGS = {
    "builds": {"shop/api": {"context": "api"}, "shop/store": {"context": "store"}},
    "workloads": {"api": {"source": {"test": "python -m unittest discover -s tests"}}},
    "journeys": {
        "order": {
            "service": "api",
            "steps": [{"method": "POST", "path": "/orders/{id}", "json": {"amount": 100}}],
            "verify": {
                "path": "/orders/{id}",
                "applied": {"/amount": 100},
                "absent": {"/amount": 0},
                "within": 2,
            },
        },
        "page": {"service": "api", "steps": [{"path": "/page"}], "optional": ["reviews"]},
    },
    "rate": 10,
    "copies": 1,
}


def deployed(name, image, program):
    container = {
        "image": image,
        "command": ["python", program],
        "ports": [{"containerPort": 8000}],
        "readinessProbe": {"tcpSocket": {"port": 8000}, "periodSeconds": 1},
    }
    return [workload(name, **container), service(name, port={"port": 8000})]


def write_shop(folder, **settings):
    objects = deployed("api", "shop/api", "api.py")
    for name in ("store", "reviews"):
        objects += deployed(name, "shop/store", "/app/store.py")
    texts = {"app.yaml": yaml.safe_dump_all(objects), "seatrial.yaml": yaml.safe_dump(SETTINGS | settings)}
    for name, text in (FILES | texts).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def edit(old, new, file="api/api.py"):
    repair = source_repair(API, SourceEdit(file=file, old=old, new=new), "It helps")
    return repair.model_copy(update={"proposed_by": "llm"})


def guarded(line, errors, instead):
    """Puts one line of `answer` in a try block."""
    return edit(line, f"try:\n            {line}\n        except {errors}:\n            {instead}")


WRITE = 'call(f"http://store:8000{path}", body)'
STARS = 'stars = call("http://reviews:8000/stars")["stars"]'
TIMEOUT = edit("urlopen(url, body)", "urlopen(url, body, timeout=0.4)")
FALLBACK = guarded(STARS, "OSError", "stars = None")
