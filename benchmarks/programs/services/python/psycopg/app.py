"""Tells the time by the database's clock."""

import psycopg
from flask import Flask

DATABASE = "host=db user=app password=app connect_timeout=2"

app = Flask(__name__)
connection = None


def database():
    global connection
    if connection is None:
        connection = psycopg.connect(DATABASE, autocommit=True)
    return connection


@app.get("/")
def now():
    return str(database().execute("SELECT now()").fetchone())
