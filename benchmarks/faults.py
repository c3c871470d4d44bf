"""Bulk actions on a Cluster under live traffic, with one fault in each round. Every message is counted."""

import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import redis
import requests

from benchmarks.report import Figure, Section
from benchmarks.traffic import Traffic
from queues.store import Store
from tests.support.cluster import RedisCluster
from tests.support.processes import Dashboard, eventually

SEED = 1
BACKLOG = 6000
FAULTS = {"kill -9": 10, "Redis restart": 10, "CLIENT KILL": 30, "SCRIPT FLUSH": 20, "slot migration": 30}
"""Rounds of each. The first two are fewer, since each takes seconds to recover from."""
ACTIONS = (
    {"action": "requeue", "all": True},
    {"action": "requeue", "match": "timeout"},
    {"action": "delete", "all": True},
    {"action": "trim", "keep": 500},
)
QUEUES = ("mail", "{tagged}")
"""The first lies on another primary than its dead letters, and the second in the same slot."""
CONFIG = "discover = false\n" + "".join(
    f'[[queue]]\nname = "{name}"\npop = "right"\ndead = "{name}:dead"\n' for name in QUEUES
)


def run() -> Iterator[Section]:
    faults = list(Counter(FAULTS).elements())
    random.Random(SEED).shuffle(faults)
    began = time.monotonic()
    counts = fault_run(faults)
    figures = [Figure(name, counts[name], "") for name in ("rounds", "operations", "messages", "changed")]
    figures += [
        Figure(name, counts[name], "", at_most=0) for name in ("lost", "doubled", "failed", "stranded")
    ]
    figures += [
        Figure(f"{name} during an operation", counts[name], "", at_least=1, note=f"of {rounds}")
        for name, rounds in FAULTS.items()
    ]
    yield Section("Fault run", [*figures, Figure("time", time.monotonic() - began, "s")])


def fault_run(faults: Sequence[str]) -> Counter[str]:
    """Totals, and under each fault's name how often it hit a running operation."""
    with ExitStack() as cleanup:
        rig = Rig(Path(cleanup.enter_context(TemporaryDirectory(prefix="qdeck-bench-"))), cleanup)
        for number, fault in enumerate(faults):
            rig.round(number, fault, ACTIONS[number % len(ACTIONS)])
        own = rig.cluster.keys("qdeck:*")
        rig.counts["stranded"] = sum(
            key.endswith((b":stage", b":aside", b":trash", b":records")) for key in own
        )
        return rig.counts


class Rig:
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.counts: Counter[str] = Counter()
        self.cluster = RedisCluster(folder, cleanup, "--appendonly", "yes", "--appendfsync", "always")
        self._dashboard = Dashboard(folder / "qdeck", self.cluster.url, CONFIG)
        cleanup.callback(self._dashboard.kill)
        self._store = Store(folder / "qdeck" / "data", None)
        cleanup.callback(self._store.database.engine.dispose)
        self._random = random.Random(SEED)

    def round(self, number: int, fault: str, order: dict) -> None:
        choose, undoes = self._random.choice, order["action"] != "requeue"
        queue, state = choose(QUEUES), choose(["dead", "waiting"]) if undoes else "dead"
        traffic = Traffic(self.cluster, queue, number)
        victim = traffic.keys[state if undoes else choose(["dead", "waiting"])]
        in_undo, delay = undoes and choose([False, True]), self._random.uniform(0, 0.02)
        order = order | {"queue": queue, "state": state, "key": str(number)}
        if order["action"] == "trim":
            order["drop"] = choose(["oldest", "newest"])
        traffic.produce(traffic.keys[state], BACKLOG)
        with traffic.flowing():
            operation = self._operate("", order, None if in_undo else fault, victim, delay)
            if undoes and operation["changed"]:
                self._operate(f"/{operation['id']}/undo", {}, fault if in_undo else None, victim, delay)
        eventually(self._healthy)
        self.counts.update(traffic.audit(), rounds=1)

    def _operate(self, path: str, order: dict, fault: str | None, key: str, delay: float) -> dict:
        with ThreadPoolExecutor(1) as pool:
            asked = pool.submit(eventually, lambda: self._ask(path, order), 60)
            if fault:
                while not (self._running() or asked.done()):
                    time.sleep(0.001)
                time.sleep(delay)
                with self._strike(fault, key):
                    # It was running before the fault, so if it still is, the fault fell inside it.
                    self.counts[fault] += self._running()
        operation = self._dashboard.finished(asked.result()["id"])
        self.counts.update(
            operations=1, changed=operation["changed"], failed=int(operation["status"] != "done")
        )
        if operation["status"] != "done":
            print(f"{fault} during {path or order}: {operation}")
        return operation

    def _ask(self, path: str, order: dict) -> dict | None:
        """As a careful client does, it sends the same request until there is an answer."""
        with suppress(requests.RequestException):
            answer = self._dashboard.post(f"/api/v1/operations{path}", **order)
            assert answer.ok or answer.status_code in (502, 503), answer.text
            return answer.json() if answer.ok else None

    def _running(self) -> bool:
        return bool(self._store.operations.recent(1, status="running"))

    def _healthy(self) -> bool | None:
        with suppress(redis.ConnectionError):
            return all(node.is_ready() for node in self.cluster.primaries)

    @contextmanager
    def _strike(self, fault: str, key: str) -> Iterator[None]:
        """The block runs once the fault has struck, and before it is repaired."""
        if fault == "kill -9":
            self._dashboard.kill()
            yield
            self._dashboard.start()
        elif fault == "Redis restart":
            node = self.cluster.owner(key)
            node.process.kill()
            node.process.wait()
            yield
            node.start()
        elif fault == "slot migration":
            with self.cluster.migrating(key) as move:
                yield
                time.sleep(0.05)
                move(key)
                time.sleep(0.05)
        else:
            command = {"CLIENT KILL": "CLIENT KILL TYPE normal", "SCRIPT FLUSH": "SCRIPT FLUSH"}[fault]
            for node in self.cluster.primaries:
                node.client.execute_command(*command.split())
            yield
