"""The demo's RQ queue, with a real worker. It is left out if RQ is not installed."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import redis


def render_invoice(number: int, fails_until: float) -> None:
    if time.time() < fails_until:
        raise ConnectionError(f"pdf-{number % 3}.example refused the connection")


@contextmanager
def rq_queue(client: redis.Redis, url: str) -> Iterator[None]:
    if not find_spec("rq"):
        yield
        return
    from rq import Queue

    queue = Queue("invoices", connection=client)
    for number in range(2001, 2041):
        queue.enqueue(render_invoice, number, time.time() + 10 if number % 3 == 0 else 0)
    command = [
        sys.executable,
        "-P",
        "-m",
        "rq.cli",
        "worker",
        "invoices",
        "--url",
        url,
        "-w",
        "rq.SimpleWorker",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as worker:
        try:
            yield
        finally:
            worker.kill()
