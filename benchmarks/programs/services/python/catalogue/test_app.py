import json
import os
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module


class Stock(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"price": self.server.price}).encode())


class Catalogue(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.stock = HTTPServer(("127.0.0.1", 0), Stock)
        threading.Thread(target=cls.stock.serve_forever, daemon=True).start()
        cls.addClassCleanup(cls.stock.server_close)
        cls.addClassCleanup(cls.stock.shutdown)
        os.environ["STOCK_URL"] = f"http://127.0.0.1:{cls.stock.server_port}"
        cls.client = import_module("app").app.test_client()

    def test_the_price_follows_the_stock_service(self):
        for price in (250, 199):
            self.stock.price = price
            self.assertEqual(self.client.get("/price").json["price"], price)

    def test_about(self):
        self.assertEqual(self.client.get("/about").status_code, 200)
