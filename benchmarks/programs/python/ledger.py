"""Charges an order. WAY says how the charge gets to Redis, if it does."""

import os
import time

import redis
from celery import Celery
from flask import Flask, request
from redis.backoff import NoBackoff
from redis.retry import Retry

WAY, SOUND = os.environ["WAY"], bool(os.environ.get("SOUND"))
app, in_memory = Flask(__name__), {}
# redis-py sends a command again after a timeout, whether or not it took effect.
store = redis.Redis("redis", socket_timeout=0.25, retry=Retry(NoBackoff(), 2 if WAY == "retried" else 0))
# On Redis no twin would be sound: a worker can die between taking a job and noting that it has it.
jobs = Celery("ledger", broker="amqp://broker")
jobs.conf.update(task_acks_late=SOUND, broker_transport_options={"confirm_publish": True})


@jobs.task(autoretry_for=[redis.RedisError], max_retries=None, default_retry_delay=1)
def charge_later(order, amount):
    time.sleep(0.3)
    store.set(order, amount)


@app.post("/orders/<order>")
def charge(order):
    amount = request.json["amount"]
    if WAY == "queued":
        charge_later.delay(order, amount)
    elif WAY == "in-memory" and not SOUND:
        in_memory[order] = amount
    elif WAY == "retried" and SOUND:
        store.set(order, amount)
    else:
        store.incrby(order, amount)
    return {}


@app.get("/orders/<order>")
def charged(order):
    if WAY == "in-memory" and not SOUND:
        return {"charged": in_memory.get(order, 0)}
    return {"charged": int(store.get(order) or 0)}
