"""The orders API. It charges an order, and says what an order was charged."""

import redis
from flask import Flask, request
from redis.backoff import NoBackoff
from redis.retry import Retry

app = Flask(__name__)
store = redis.Redis("redis", socket_timeout=0.25, retry=Retry(NoBackoff(), 2))


@app.post("/orders/<order>")
def charge(order):
    store.incrby(order, request.json["amount"])
    return {}


@app.get("/orders/<order>")
def charged(order):
    return {"charged": int(store.get(order) or 0)}
