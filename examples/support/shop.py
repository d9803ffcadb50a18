"""The shop's API. Like many, it pays a refund as often as it is asked to."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOTALS = {"17": "42.50", "23": "18.00", "31": "99.95", "48": "7.25", "52": "64.10"}
paid = []


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        order = self.path.rpartition("/")[2]
        if self.path == "/refunds":
            self.answer(200, paid)
        elif order in TOTALS:
            self.answer(200, {"order": order, "state": "delivered", "total": TOTALS[order]})
        else:
            self.answer(404, {"error": "no such order"})

    def do_POST(self):
        refund = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        paid.append(refund)
        order = refund["order"]
        self.answer(201, {"order": order, "refunded": f"{refund['amount']:.2f}", "receipt": f"R{order}"})

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Shop).serve_forever()
