"""The stock service, which knows the current price."""

from flask import Flask

app = Flask(__name__)


@app.get("/health")
def health():
    return {}


@app.get("/price")
def price():
    return {"price": 100}
