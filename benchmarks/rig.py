"""A Redis and a dashboard of the benchmark's own, in a folder that is removed afterwards."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import psutil

from tests.support.processes import Dashboard, RedisServer, eventually


@contextmanager
def own_redis(*options: str) -> Iterator[RedisServer]:
    with TemporaryDirectory(prefix="qdeck-bench-") as folder:
        server = RedisServer(folder, *options)
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def own_dashboard(server: RedisServer, config: str, *flags: str) -> Iterator[Dashboard]:
    with TemporaryDirectory(prefix="qdeck-bench-") as folder:
        dashboard = Dashboard(folder, server.url, config, *flags)
        try:
            yield dashboard
        finally:
            dashboard.kill()


def operate(dashboard: Dashboard, changes: int, path: str = "", **order: object) -> dict:
    """Runs an operation to its end. One that did less than `changes` would flatter the figures."""
    answer = dashboard.post(f"/api/v1/operations{path}", **order)
    assert answer.ok, answer.text
    operation, started = answer.json(), time.perf_counter()
    while operation["status"] == "running":
        # Often enough to add at most 10 ms or 3% to the time. Asking more would slow the worker.
        time.sleep(max(0.01, (time.perf_counter() - started) * 0.03))
        operation = dashboard.get(f"/api/v1/operations/{operation['id']}").json()
    assert (operation["status"], operation["changed"]) == ("done", changes), operation
    return operation


def undo(dashboard: Dashboard, operation: dict) -> dict:
    return operate(dashboard, operation["changed"], f"/{operation['id']}/undo")


def wait_for_queues(dashboard: Dashboard, count: int) -> None:
    """Until so many have been discovered and sampled."""

    def sampled() -> bool:
        time.sleep(0.2)
        return sum(each["counts"]["waiting"] is not None for each in dashboard.queues().values()) == count

    eventually(sampled, 120)


def wait_until_idle(dashboard: Dashboard) -> None:
    """Until it has done the work of its start, such as recording the runs of the jobs that it found."""
    (worker,) = psutil.Process(dashboard.process.pid).children()
    eventually(lambda: worker.cpu_percent(0.5) < 20, 120)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@contextmanager
def repeating(work: Callable[[], object], pause: float) -> Iterator[None]:
    """In a thread, for as long as the block runs. Its error is raised at the end."""
    finished = threading.Event()

    def loop() -> None:
        while not finished.wait(pause):
            work()

    with ThreadPoolExecutor(1) as pool:
        looping = pool.submit(loop)
        try:
            yield
        finally:
            finished.set()
    looping.result()
