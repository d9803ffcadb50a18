import unittest
from unittest.mock import patch

from app import app


class Orders(unittest.TestCase):
    def test_an_order_shows_what_it_was_charged(self):
        with patch("redis.Redis.get", return_value=b"250"):
            self.assertEqual(app.test_client().get("/orders/7").json, {"charged": 250})

    def test_an_unknown_order_was_charged_nothing(self):
        with patch("redis.Redis.get", return_value=None):
            self.assertEqual(app.test_client().get("/orders/7").json, {"charged": 0})

    def test_a_charge_must_be_json(self):
        self.assertEqual(app.test_client().post("/orders/7", data="250").status_code, 415)
