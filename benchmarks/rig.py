"""A Redis and a dashboard of the benchmark's own, in a folder that is removed afterwards."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from tests.support.processes import Dashboard, RedisServer


@contextmanager
def own_redis(*options: str) -> Iterator[RedisServer]:
    with TemporaryDirectory(prefix="qdeck-bench-") as folder:
        server = RedisServer(folder, *options)
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def own_dashboard(server: RedisServer, config: str) -> Iterator[Dashboard]:
    with TemporaryDirectory(prefix="qdeck-bench-") as folder:
        dashboard = Dashboard(folder, server.url, config)
        try:
            yield dashboard
        finally:
            dashboard.kill()


def operate(dashboard: Dashboard, changes: int, path: str = "", **order: object) -> dict:
    """Runs an operation to its end. One that did less than `changes` would flatter the figures."""
    answer = dashboard.post(f"/api/v1/operations{path}", **order)
    assert answer.ok, answer.text
    operation = answer.json()
    while operation["status"] == "running":
        time.sleep(0.05)
        operation = dashboard.get(f"/api/v1/operations/{operation['id']}").json()
    assert (operation["status"], operation["changed"]) == ("done", changes), operation
    return operation


def undo(dashboard: Dashboard, operation: dict) -> dict:
    return operate(dashboard, operation["changed"], f"/{operation['id']}/undo")
