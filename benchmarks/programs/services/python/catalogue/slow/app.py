"""The catalogue API. It gets prices from the stock service."""

import os
import time

import requests
from flask import Flask

STOCK_URL = os.environ.get("STOCK_URL", "http://stock:8000")

app = Flask(__name__)


def run_pricing_rules():
    """Stands for the pricing engine, which takes 45 ms for each price."""
    time.sleep(0.045)


@app.get("/health")
@app.get("/about")
def about():
    return {}


@app.get("/price")
def price():
    run_pricing_rules()
    try:
        answer = requests.get(f"{STOCK_URL}/price", timeout=0.25)
        answer.raise_for_status()
        return answer.json()
    except requests.RequestException:
        return {}, 502
