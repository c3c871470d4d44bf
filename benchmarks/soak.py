"""Two hours of traffic, outages, policies and open pages, to see what grows. `SOAK_MINUTES` shortens it."""

import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from statistics import median
from typing import NamedTuple

import psutil
import redis

from benchmarks.report import Figure, Section, console
from benchmarks.rig import own_dashboard, own_redis, repeating
from benchmarks.tabs import signed_in_tab
from tests.support.processes import Dashboard, eventually

MINUTES = float(os.environ.get("SOAK_MINUTES", 120))
CYCLE, OUTAGE = 600, 90
BUSY, QUIET = [f"shop:{name}" for name in ("mail", "orders", "hooks", "images")], 200
POISON_EVERY, ABANDONED_EVERY = 2000, 3001
PAGES = ("/", f"/queue?queue={BUSY[0]}&state=dead", "/policies", "/activity")
CONFIG = "".join(f'[[queue]]\nname = "{name}"\npop = "right"\n' for name in BUSY) + (
    '[[retry]]\nqueue = "shop:*"\nafter = "10s"\n[[recover]]\nqueue = "shop:*"\nheld_for = "1m"\n'
)


class Reading(NamedTuple):
    megabytes: float
    descriptors: int
    threads: int
    store_megabytes: float


class Shop:
    """Each queue takes 5 jobs a second. In every cycle all fail for a while."""

    def __init__(self, r: redis.Redis) -> None:
        self._r, self._ids, self._began = r, count(1), time.monotonic()
        self._abandoned: set[int] = set()
        self.open, self.good, self.ran = True, 0, Counter[int]()

    def play(self) -> None:
        down = self.open and CYCLE / 4 <= (time.monotonic() - self._began) % CYCLE < CYCLE / 4 + OUTAGE
        for queue in BUSY:
            if self.open:
                id = next(self._ids)
                self.good += bool(id % POISON_EVERY)
                self._r.lpush(queue, json.dumps({"id": id, "enqueued_at": time.time()}))
                self._r.lpush(quiet := f"tenant:{id % QUIET}:jobs", id)
                self._r.rpop(quiet, self._r.llen(quiet) // 5)
            for job in map(json.loads, self._r.rpop(queue, 20) or ()):
                self._work(queue, job, down)

    def _work(self, queue: str, job: dict, down: bool) -> None:
        id = job["id"]
        if not id % ABANDONED_EVERY and id not in self._abandoned:
            self._abandoned.add(id)
            self._r.lpush(f"{queue}:processing:w1", json.dumps(job))
        elif down or not id % POISON_EVERY:
            self._r.lpush(
                f"{queue}:dead", json.dumps(job | {"error": "timeout" if down else "KeyError: 'to'"})
            )
        else:
            self.ran[id] += 1


def read(dashboard: Dashboard) -> Reading:
    workers = psutil.Process(dashboard.process.pid).children()
    return Reading(
        max(each.memory_info().rss for each in workers) / 1e6,
        max(each.num_fds() for each in workers),
        max(each.num_threads() for each in workers),
        sum(path.stat().st_size for path in (dashboard.folder / "data").iterdir()) / 1e6,
    )


def run() -> Iterator[Section]:
    with own_redis() as server, own_dashboard(server, CONFIG) as dashboard, signed_in_tab(dashboard) as first:
        shop, readings, began = Shop(server.client), list[Reading](), time.monotonic()
        workers = psutil.Process(dashboard.process.pid).children()
        with repeating(shop.play, 0.2):
            for path in PAGES:
                first.context.new_page().goto(path)
            while time.monotonic() - began < MINUTES * 60:
                first.wait_for_timeout(30_000)
                readings.append(read(dashboard))
                if not len(readings) % 20:
                    console.print(f"After {len(readings) // 2} min: {readings[-1]}", highlight=False)
            shop.open = False
            eventually(lambda: time.sleep(1) or len(shop.ran) == shop.good, 900)
        early, late = readings[len(readings) // 6 : len(readings) // 3], readings[-len(readings) // 6 :]
        figures = [
            _growth("Memory of the worker", "MB", early, late, 0, 1.1),
            _growth("Descriptors", "", early, late, 1, 1.1),
            _growth("Threads", "", early, late, 2, 1.1),
            Figure("The store at the end", readings[-1].store_megabytes, "MB"),
            Figure(
                "Workers that were restarted", sum(not each.is_running() for each in workers), "", at_most=0
            ),
            Figure("Tracebacks in the log", dashboard.log.read_text().count("Traceback"), "", at_most=0),
            Figure(
                "Good jobs that ran twice",
                shop.ran.total() - shop.good,
                "",
                at_most=0,
                note=f"of {shop.good:,}",
            ),
        ]
    yield Section(f"A soak of {MINUTES:g} minutes", figures)


def _growth(name: str, unit: str, early: list[Reading], late: list[Reading], at: int, most: float) -> Figure:
    """The last sixth of the run against the second."""
    before, after = (median(each[at] for each in readings) for readings in (early, late))
    return Figure(name, after / before, "×", at_most=most, note=f"{before:.0f} to {after:.0f} {unit}")
