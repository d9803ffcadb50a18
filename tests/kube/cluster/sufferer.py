"""Runs in a pod. It always answers, and prints whether it suffers from one fault, by its own measure."""

import contextlib
import http.client
import os
import signal
import socket
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FAR = os.environ.get("FAR_HOST")
served, counts = [], Counter()
kept = http.client.HTTPConnection(FAR or "", 8000, timeout=2)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        served.append(time.monotonic())
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = bytes(32_000 if self.path == "/large" else 1)
        if self.path.startswith("/count/"):
            counts[self.path] += 1
            body = b"%d" % counts[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def get(path):
    """Over one connection that stays open. Gives the status, or 0, and the seconds."""
    began = time.monotonic()
    try:
        kept.request("GET", path, b"GET /bad HTTP/1.1\r\n\r\n")
        (response := kept.getresponse()).read()
        return response.status, time.monotonic() - began
    except (OSError, http.client.HTTPException):
        kept.close()
        return 0, time.monotonic() - began


def is_slow(path):
    status, seconds = get(path)
    return status == 200 and seconds > 0.8


def takes_effect_despite(error):
    """Whether a request fails so, and the next answer shows that the server counted it all the same."""
    path, failures = f"/count/{os.urandom(8).hex()}", 0
    for sent in range(1, 11):
        with contextlib.closing(http.client.HTTPConnection(FAR, 8000, timeout=0.6)) as connection:
            try:
                connection.request("GET", path)
                counted = int(connection.getresponse().read())
            except OSError as seen:
                failures += isinstance(seen, error)
            else:
                if failures:
                    return counted == sent
    return False


def second_try_succeeds():
    time.sleep(0.6)
    return (get("/")[0], get("/")[0]) == (0, 200)


def share_lost():
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.connect((FAR, 8000))
        udp.settimeout(0.5)
        for _ in range(100):
            udp.send(b".")
        back = 0
        with contextlib.suppress(OSError):
            while back < 100:
                back += len(udp.recv(1))
    return 1 - back / 100


def cgroup(kind, *names):
    folders = (Path("/sys/fs/cgroup"), Path("/sys/fs/cgroup", kind))
    lines = (
        next(f / f"{kind}.stat" for f in folders if (f / f"{kind}.stat").exists()).read_text().splitlines()
    )
    return next(int(line.split()[1]) for line in lines if line.split()[0] in names)


def throttled():
    before = cgroup("cpu", "nr_throttled")
    time.sleep(1)
    return cgroup("cpu", "nr_throttled") - before > 3


def fails(action):
    try:
        action()
    except OSError:
        return True
    return False


SIGNS = {
    "network-delay": lambda: is_slow("/"),
    "network-loss": lambda: 0.25 < share_lost() < 0.75,
    "network-bandwidth": lambda: is_slow("/large") and not is_slow("/"),
    "network-partition": lambda: get("/")[0] == 0,
    "lost-reply": lambda: takes_effect_despite(TimeoutError),
    "connection-reset": lambda: takes_effect_despite(ConnectionResetError),
    "first-try-fails": second_try_succeeds,
    "http-error": lambda: (get("/good")[0], get("/bad/one")[0]) == (200, 502),
    "http-delay": lambda: not is_slow("/good") and is_slow("/bad/one"),
    "dependency-off": lambda: get("/")[0] == 0,
    "dns-failure": lambda: fails(lambda: socket.gethostbyname(FAR)),
    "zone-loss": lambda: get("/")[0] == 0,
    "cpu-pressure": throttled,
    "memory-pressure": lambda: cgroup("memory", "anon", "rss") > 0.85 * (64 << 20),
    "disk-pressure": lambda: fails(lambda: Path("/data/note").write_bytes(bytes(2 << 20))),
    "load-surge": lambda: sum(time.monotonic() - at < 1 for at in served[-500:]) > 45,
}


def echo():
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("", 8000))
        while True:
            udp.sendto(*udp.recvfrom(9))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    ThreadingHTTPServer.request_queue_size = 128
    threading.Thread(target=ThreadingHTTPServer(("", 8000), Handler).serve_forever, daemon=True).start()
    if len(sys.argv) == 1:
        echo()
    while FAR and get("/")[0] != 200:
        time.sleep(0.2)
    while True:
        suffers = SIGNS[sys.argv[1]]()
        Path("/data/note").unlink(missing_ok=True)
        print(time.time(), suffers, flush=True)
        time.sleep(0.5)
