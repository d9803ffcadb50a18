"""A dependency with no bug of its own."""

from flask import Flask

app = Flask(__name__)


@app.get("/health")
def health():
    return {}


@app.get("/price")
def price():
    return {"price": 100}
