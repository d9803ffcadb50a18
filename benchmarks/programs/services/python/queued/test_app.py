import unittest
from unittest.mock import patch

import tasks
from app import app

tasks.jobs.conf.update(task_always_eager=True, broker_url="memory://")


class Orders(unittest.TestCase):
    def test_a_charge_is_stored(self):
        with patch("redis.Redis.set") as stored:
            self.assertEqual(app.test_client().post("/orders/7", json={"amount": 250}).status_code, 200)
        self.assertEqual(stored.call_args.args, ("7", 250))

    def test_an_order_shows_what_it_was_charged(self):
        with patch("redis.Redis.get", return_value=b"250"):
            self.assertEqual(app.test_client().get("/orders/7").json, {"charged": 250})
