"""The program of every case. It runs in a pod, and its environment says how it behaves."""

import collections
import mmap
import os
import signal
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STORE = os.environ.get("STORE_HOST")
SESSION_BYTES = int(os.environ.get("SESSION_BYTES", "0"))
SESSION_SECONDS = 4
sessions = collections.deque()


def store_answers():
    try:
        with socket.create_connection((STORE, 6379), timeout=0.5) as store:
            store.sendall(b"PING\r\n")
            return store.recv(16).startswith(b"+PONG")
    except OSError:
        return False


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if SESSION_BYTES and not self.headers.get("User-Agent", "").startswith("kube-probe"):
            memory = mmap.mmap(-1, SESSION_BYTES, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE)
            sessions.append((time.monotonic() + SESSION_SECONDS, memory))
        self.send_response(503 if self.path == "/health" and STORE and not store_answers() else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


def expire():
    while True:
        while sessions and sessions[0][0] < time.monotonic():
            sessions.popleft()[1].close()
        time.sleep(0.1)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    time.sleep(float(os.environ["START_SECONDS"]))
    if SESSION_BYTES:
        threading.Thread(target=expire, daemon=True).start()
    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer(("", 8000), Handler).serve_forever()
