"""Asks stock for a price, with the requests library. Its variables say how carefully."""

import os
import threading
import time

import requests
from flask import Flask, request
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

CALLED = f"http://{os.environ.get('CALLS', 'stock').lower()}:8000/price"
# With no timeout, requests waits for ever.
TIMEOUT = float(os.environ.get("TIMEOUT", 0)) or None
RETRIES = Retry(int(os.environ.get("RETRIES", 0)), status_forcelist=[500, 502, 503])
WORK = float(os.environ.get("WORK", 0))
app, waiting = Flask(__name__), threading.Semaphore(int(os.environ.get("MOST_WAITING", 1000)))


@app.get("/health")
@app.get("/about")
def about():
    return {}


@app.get("/price")
def price():
    if os.environ.get("DROPS_LATE") and float(request.headers.get("Deadline", "inf")) < time.time() + WORK:
        return {}, 503
    if not waiting.acquire(blocking=False):
        return {}, 503
    try:
        time.sleep(WORK)
        with requests.Session() as session:
            session.mount("http://", HTTPAdapter(max_retries=RETRIES))
            answer = session.get(CALLED, timeout=TIMEOUT)
        answer.raise_for_status()
        return answer.json()
    except requests.RequestException:
        return ({"price": None}, 200) if os.environ.get("FALLS_BACK") else ({}, 502)
    finally:
        waiting.release()
