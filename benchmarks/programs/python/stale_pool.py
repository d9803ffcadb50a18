"""Without `pool_pre_ping`, SQLAlchemy hands out a connection that the server has closed."""

import os

from flask import Flask
from sqlalchemy import create_engine, text

app = Flask(__name__)
engine = create_engine("postgresql+psycopg://app:app@db/app", pool_pre_ping=bool(os.environ.get("SOUND")))


@app.get("/")
def now():
    with engine.connect() as connection:
        return str(connection.scalar(text("SELECT now()")))
