"""The catalogue API. It gets prices from the stock service."""

import os

import requests
from flask import Flask
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

STOCK_URL = os.environ.get("STOCK_URL", "http://stock:8000")
RETRIES = Retry(3, status_forcelist=[500, 502, 503])

app = Flask(__name__)


@app.get("/health")
@app.get("/about")
def about():
    return {}


@app.get("/price")
def price():
    try:
        with requests.Session() as session:
            session.mount("http://", HTTPAdapter(max_retries=RETRIES))
            answer = session.get(f"{STOCK_URL}/price", timeout=0.1)
        answer.raise_for_status()
        return answer.json()
    except requests.RequestException:
        return {}, 502
