import os
import shutil

import pytest

from benchmarks.agents.sidecar import redis_server


@pytest.fixture
def redis():
    """The address of a real Redis, and its process."""
    if not shutil.which("redis-server") and not os.environ.get("CI"):
        pytest.skip("redis-server is not installed")
    with redis_server() as started:
        yield started
