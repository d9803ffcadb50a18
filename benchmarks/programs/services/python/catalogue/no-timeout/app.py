"""The catalogue API. It gets prices from the stock service."""

import os

import requests
from flask import Flask

STOCK_URL = os.environ.get("STOCK_URL", "http://stock:8000")

app = Flask(__name__)


@app.get("/health")
@app.get("/about")
def about():
    return {}


@app.get("/price")
def price():
    try:
        answer = requests.get(f"{STOCK_URL}/price")
        answer.raise_for_status()
        return answer.json()
    except requests.RequestException:
        return {}, 502
