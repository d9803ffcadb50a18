"""The orders API. It hands a charge to the worker, and says what an order was charged."""

import tasks
from flask import Flask, request

app = Flask(__name__)


@app.post("/orders/<order>")
def charge(order):
    tasks.charge.delay(order, request.json["amount"])
    return {}


@app.get("/orders/<order>")
def charged(order):
    return {"charged": int(tasks.store.get(order) or 0)}
