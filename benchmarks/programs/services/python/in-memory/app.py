"""The orders API. It charges an order, says what an order was charged, and looks up coupons."""

import redis
from flask import Flask, abort, request
from redis.backoff import NoBackoff
from redis.retry import Retry

app = Flask(__name__)
store = redis.Redis("redis", socket_timeout=0.25, retry=Retry(NoBackoff(), 0))
charges = {}


@app.post("/orders/<order>")
def charge(order):
    charges[order] = request.json["amount"]
    return {}


@app.get("/orders/<order>")
def charged(order):
    return {"charged": charges.get(order, 0)}


@app.get("/coupons/<code>")
def coupon(code):
    return {"percent": int(store.hget("coupons", code) or abort(404))}
