"""The worker's jobs."""

import time

import redis
from celery import Celery
from redis.backoff import NoBackoff
from redis.retry import Retry

store = redis.Redis("redis", socket_timeout=0.25, retry=Retry(NoBackoff(), 0))
jobs = Celery("orders", broker="amqp://broker")
jobs.conf.update(broker_transport_options={"confirm_publish": True})


def check_for_fraud(order, amount):
    """Stands for the fraud check, which takes 300 ms."""
    time.sleep(0.3)


@jobs.task(autoretry_for=[redis.RedisError], max_retries=None, default_retry_delay=1)
def charge(order, amount):
    check_for_fraud(order, amount)
    store.set(order, amount)
