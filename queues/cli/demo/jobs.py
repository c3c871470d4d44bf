"""The demo's RQ queues, with real workers. They are left out if RQ is not installed."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec

import redis

from queues.cli.demo import deploy


def render_invoice(number: int, fails_until: float) -> None:
    if time.time() < fails_until:
        raise ConnectionError(f"pdf-{number % 3}.example refused the connection")


@contextmanager
def rq_queues(client: redis.Redis, url: str) -> Iterator[None]:
    if not find_spec("rq"):
        yield
        return
    from rq import Queue

    queue = Queue("invoices", connection=client)
    for number in range(2001, 2041):
        queue.enqueue(render_invoice, number, time.time() + 10 if number % 3 == 0 else 0)
    with _worker("invoices", url), _worker(deploy.QUEUE, url):
        # The queue must be known before its made-up past is written.
        Queue(deploy.QUEUE, connection=client).enqueue(deploy.send_receipt, invoice=7000, release="bad")
        threading.Thread(target=deploy.enqueue_forever, args=(client,), daemon=True).start()
        threading.Thread(target=_run_cron, args=(client,), daemon=True).start()
        yield


def _run_cron(client: redis.Redis) -> None:
    """Does what `rq cron` does, whose own loop needs the main thread."""
    from rq.cron import CronScheduler

    cron = CronScheduler(client, logging_level="ERROR")
    cron.register(render_invoice, "invoices", (1, 0), cron="*/15 * * * *", name="reminders")
    cron.register(render_invoice, "invoices", (2, 0), cron="0 6 1 * *", name="monthly statements")
    with suppress(redis.RedisError):
        cron.register_birth()
        while True:
            time.sleep(5)
            cron.enqueue_jobs()
            cron.save()
            cron.heartbeat()


@contextmanager
def _worker(queue: str, url: str) -> Iterator[None]:
    command = [sys.executable, "-P", "-m", "rq.cli", "worker", queue, "--url", url, "-w", "rq.SimpleWorker"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as worker:
        try:
            yield
        finally:
            worker.kill()
