"""What Celery's events cost qdeck. Real ones are recorded, and the same are replayed to Flower and to it."""

import base64
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version

import psutil
import requests

from benchmarks import rivals
from benchmarks.report import Figure, Section
from benchmarks.rig import own_dashboard, own_redis
from queues.deck import Deck
from tests.frameworks.drivers.celery import CeleryDriver
from tests.support.celery_events import bind
from tests.support.operations import settings_for
from tests.support.processes import RedisServer, eventually, free_port
from tests.support.runs import gaps, total

FLOWER = rivals.CACHE / "flower"
RECORDED = 500
ARGUMENTS = {"customer": 48213, "invoice": "INV-2031-00417", "locale": "en-GB"}
WARM_UP = 0.2
"""The share of the tasks after which memory is first read. By then every bounded buffer is full."""


@dataclass(frozen=True)
class Recording:
    messages: list[tuple[bytes, dict, list[dict] | dict]]
    """Each has its channel, its envelope and the event or events in it."""
    results: dict[str, bytes]
    runs: int


@dataclass(frozen=True)
class Side:
    pid: int
    counted: Callable[[], int]

    def cpu_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self._processes())

    def megabytes(self) -> float:
        return sum(each.memory_info().rss for each in self._processes()) / 1e6

    def wait_for(self, runs: int) -> None:
        eventually(lambda: time.sleep(0.5) or self.counted() >= runs, 600)
        assert self.counted() == runs

    def _processes(self) -> list[psutil.Process]:
        main = psutil.Process(self.pid)
        return [main, *main.children(recursive=True)]


def run(tasks: int = 30_000, many: int = 1_000_000) -> Iterator[Section]:
    recording = record()
    yield cpu(recording, tasks)
    yield memory(recording, many)


def cpu(recording: Recording, tasks: int = 30_000, rate: float = 500) -> Section:
    """Each side's whole process is measured, with all that it does besides."""
    install()
    theirs = _cost(_flower, recording, tasks, rate, results=False)
    ours = _cost(_qdeck, recording, tasks, rate, results=False)
    with_results = _cost(_qdeck, recording, tasks, rate, results=True)
    return Section(
        f"CPU for each of {tasks:,} Celery tasks, replayed at {rate:g} a second",
        [
            Figure("Flower", theirs * 1e6, "µs"),
            Figure("qdeck's share of that", ours / theirs, "×", at_most=0.5, note=f"{ours * 1e6:.0f} µs"),
            Figure("with results too", with_results / theirs, "×", note="which Flower does not hear"),
        ],
    )


def memory(recording: Recording, tasks: int = 1_000_000, rate: float = 2000) -> Section:
    with own_redis() as server, _qdeck(server) as side:
        readings, runs = [], 0
        for runs in _replay(server, recording, tasks, rate, results=True):
            readings += [side.megabytes()] if runs >= WARM_UP * tasks else []
        side.wait_for(runs)
    quarter = max(1, len(readings) // 4)
    early, late = max(readings[:quarter]), max(readings[-quarter:])
    return Section(
        f"Memory over {runs:,} Celery tasks, replayed at {rate:g} a second and all counted",
        [
            Figure("at most, early", early, "MB", note=f"after {WARM_UP:.0%} of them"),
            Figure("growth until the end", 100 * (late / early - 1), "%", at_most=5, note=f"{late:.0f} MB"),
        ],
    )


def install() -> None:
    pins = [
        "flower==2.2.0",
        *(f"{name}=={version(name)}" for name in ("celery", "kombu", "packaging", "redis", "hiredis")),
    ]
    pip = [FLOWER / "bin/pip", "install", "--quiet", "--disable-pip-version-check", *pins]
    rivals._install(FLOWER, "\n".join(pins), [sys.executable, "-m", "venv", FLOWER], pip)


def record(tasks: int = RECORDED) -> Recording:
    """Has a prefork worker run tasks, of which one in 50 fails."""
    with own_redis() as server, server.client.pubsub(ignore_subscribe_messages=True) as subscription:
        driver = CeleryDriver(server)
        driver.settings, driver.options = {}, ["--pool=prefork", "--concurrency=2", "--task-events"]
        subscription.psubscribe("/0.celeryev/*", "celery-task-meta-*")
        driver.send("mail", ["ok" if number % 50 else "fail" for number in range(tasks)], kwargs=ARGUMENTS)
        messages, results, finished = [], {}, 0
        with driver.worker("mail"):
            while finished < tasks:
                heard = eventually(lambda: subscription.get_message(timeout=1), 60)
                if heard["channel"].startswith(b"celery-task-meta-"):
                    results[json.loads(heard["data"])["task_id"]] = heard["data"]
                    continue
                envelope = json.loads(heard["data"])
                events = json.loads(base64.b64decode(envelope["body"]))
                messages.append((heard["channel"], envelope, events))
                if isinstance(events, dict) and "processed" in events:
                    finished = events["processed"] - events["active"]
    return Recording(messages, results, tasks)


def _cost(start: Callable, recording: Recording, tasks: int, rate: float, results: bool) -> float:
    with own_redis() as server, start(server) as side:
        before = side.cpu_seconds()
        *_, runs = _replay(server, recording, tasks, rate, results)
        side.wait_for(runs)
        return (side.cpu_seconds() - before) / runs


def _replay(
    server: RedisServer, recording: Recording, tasks: int, rate: float, results: bool
) -> Iterator[int]:
    """Publishes the recording again and again, with new ids and times. Yields the runs after each round."""
    began, pipeline = time.monotonic(), server.client.pipeline(transaction=False)
    for done in range(0, tasks, recording.runs):
        for place, (channel, envelope, events) in enumerate(recording.messages):
            if done and channel.endswith(b"online"):
                continue
            renewed = [_renewed(each, done) for each in (events if isinstance(events, list) else [events])]
            for event in renewed if results else ():
                if event["type"] in ("task-succeeded", "task-failed"):
                    pipeline.publish(f"celery-task-meta-{event['uuid']}", recording.results[event["root_id"]])
            body = json.dumps(renewed if isinstance(events, list) else renewed[0]).encode()
            pipeline.publish(channel, json.dumps(envelope | {"body": base64.b64encode(body).decode()}))
            due = began + (done + recording.runs * place / len(recording.messages)) / rate
            if len(pipeline) >= 50 or due > time.monotonic():
                pipeline.execute()
                time.sleep(max(0, due - time.monotonic()))
        pipeline.execute()
        yield done + recording.runs


def _renewed(event: dict, done: int) -> dict:
    event = event | {"timestamp": time.time(), "clock": event["clock"] + 10 * done}
    if "uuid" in event:
        return event | {"uuid": f"{done:08x}{event['uuid'][8:]}", "root_id": event["uuid"]}
    return event | {"processed": event["processed"] + done}


@contextmanager
def _qdeck(server: RedisServer) -> Iterator[Side]:
    bind(server.client, "mail")
    with (
        own_dashboard(server, "") as dashboard,
        closing(Deck(settings_for(server.url, dashboard.folder / "data", ""))) as onlooker,
    ):
        eventually(server.client.pubsub_numpat, 60)

        def counted() -> int:
            assert not gaps(onlooker), "qdeck has fallen behind the replay, and has dropped events"
            return total(onlooker).runs

        yield Side(dashboard.process.pid, counted)


@contextmanager
def _flower(server: RedisServer) -> Iterator[Side]:
    port, http = free_port(), requests.Session()
    http.trust_env = False
    command = [
        FLOWER / "bin/celery",
        f"--broker={server.url}",
        "flower",
        "--address=127.0.0.1",
        f"--port={port}",
    ]
    process = subprocess.Popen(
        [*command, "--logging=error"],
        cwd=FLOWER,
        env={"PATH": os.environ["PATH"]},
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )

    def counted() -> int:
        metrics = http.get(f"http://127.0.0.1:{port}/metrics", timeout=300).text
        ends = re.findall(
            r'^flower_events_total\{.*type="task-(?:succeeded|failed)".*\} (\S+)', metrics, re.M
        )
        return int(sum(map(float, ends)))

    def listens() -> bool:
        assert process.poll() is None, "Flower did not start"
        with suppress(requests.ConnectionError):
            return counted() == 0 and server.client.pubsub_numpat() > 0
        return False

    try:
        eventually(listens, 60)
        yield Side(process.pid, counted)
    finally:
        http.close()
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
