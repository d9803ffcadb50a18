"""Tells the time by the database's clock."""

from flask import Flask
from sqlalchemy import create_engine, text

DATABASE = "postgresql+psycopg://app:app@db/app"

app = Flask(__name__)
engine = create_engine(DATABASE)


@app.get("/")
def now():
    with engine.connect() as connection:
        return str(connection.scalar(text("SELECT now()")))
