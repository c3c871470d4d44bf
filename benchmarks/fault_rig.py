"""One deployment and one dashboard of the fault run, and what is checked after each operation."""

import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Protocol

import redis
import requests

from benchmarks.deployments import Deployment
from benchmarks.traffic import JobTraffic, Traffic
from benchmarks.worker_traffic import LINES, RANKED, WorkerTraffic
from queues.store import Store
from queues.store.operations import Operation
from tests.support.processes import Dashboard, eventually

BACKLOG, KEEP = 9000, 500
ORDERS = (
    {"action": "requeue", "all": True},
    {"action": "requeue", "match": "timeout"},
    {"action": "delete", "all": True},
    {"action": "trim", "keep": KEEP, "drop": "oldest"},
    {"action": "trim", "keep": KEEP, "drop": "newest"},
    {"action": "import"},
)
KINDS = {"list": 'pop = "right"\ndead_oldest = "right"', "zset": 'pop = "min"', "stream": ""}
NAMES = ("{kind}", "{{{kind}}}")
"""In a Cluster the first lies in another slot than its dead letters, and the second in the same."""
CONFIG = "".join(
    f'[[queue]]\nname = "{name}"\ndead = "{name}:dead"\n{more}\n'
    for kind, more in KINDS.items()
    for name in (each.format(kind=kind) for each in NAMES)
) + "".join(line.config for line in (*LINES, RANKED))


class Flowing(Protocol):
    def flowing(self) -> AbstractContextManager[None]: ...


class Rig:
    def __init__(
        self,
        folder: Path,
        cleanup: ExitStack,
        servers: Deployment,
        jobs: dict[str, dict[bytes, bytes]],
        chance: random.Random,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self.refusal: str | None = None
        self.servers, self._jobs, self._random = servers, jobs, chance
        # So that qdeck has seen each kind, and need not find it while a round is under way.
        samples = [self._traffic(kind, name, 0) for kind in (*KINDS, *jobs) for name in NAMES]
        for each in samples:
            each.produce("waiting", 1)
            each.produce("dead", 1)
        self.dashboard = Dashboard(
            folder / "qdeck",
            servers.url,
            'exclude = ["*:sink", "*:ran", "*:live", "*:early", "*:late", "*:sent"]\n'
            + servers.config
            + CONFIG,
        )
        cleanup.callback(self.dashboard.kill)
        self.store = Store(folder / "qdeck" / "data", None)
        cleanup.callback(self.store.database.engine.dispose)
        eventually(lambda: self._layouts() == {"plain", "stream", *jobs})
        for each in samples:
            each.clear()
        for line in (*LINES, RANKED):
            self._introduce(WorkerTraffic(servers, line, 0, equal=False))

    def round(self, number: int, fault: str) -> None:
        choose = self._random.choice
        traffic = self._traffic(choose([*KINDS, *self._jobs]), choose(NAMES), number)
        order = choose([each for each in ORDERS if _fits(each, traffic.kind, fault)])
        undoes = order["action"] in ("delete", "trim")
        state = choose(["dead", "waiting"]) if undoes and traffic.kind == "list" else "dead"
        victim = traffic.keys[state if undoes else choose(["dead", "waiting"])]
        in_undo = undoes and fault != "overlapping operations" and choose([False, True])
        self.servers.prepare(fault, victim)
        traffic.produce(state, BACKLOG)
        place = {
            "queue": traffic.queue,
            "layout": "plain" if traffic.kind in ("list", "zset") else traffic.kind,
        }
        imported = traffic.bodies("file", BACKLOG) if order["action"] == "import" else []
        request = (
            _import(place, traffic.kind, imported)
            if imported
            else ("/operations", {"json": order | place | {"state": state}})
        )
        first = self.operate(traffic, request, None if in_undo else fault, victim)
        changed = sum(each.changed for each in first)
        self._audit(
            traffic,
            first,
            imported[:changed],
            removed=changed * undoes,
            moved=0 if undoes or imported else changed,
        )
        for each in () if undoes or imported else first:
            self.dashboard.post(f"/api/v1/operations/{each.id}/free")
        for original in sorted(first, key=lambda each: -each.ended_at) if undoes else ():
            while self.store.operations.get(original.id).undoable:
                before = self._restored(first)
                undo = self.operate(
                    traffic, (f"/operations/{original.id}/undo", {}), fault if in_undo else None, victim
                )
                self._audit(traffic, undo, [], removed=changed - self._restored(first), moved=0)
                if not undo or (not in_undo and before == self._restored(first)):
                    break
                in_undo = False
        expected = Counter([*traffic.ledger("waiting"), *traffic.ledger("dead"), *imported[:changed]])
        found = traffic.held("waiting") + traffic.held("dead")
        totals = {
            "lost": (expected - found).total(),
            "doubled": (found - expected).total(),
            "dropped by Redis": traffic.dropped(),
        }
        if totals["lost"] or totals["doubled"]:
            print(f"{fault}, {traffic.kind}, {order}: {totals}")
        self.counts.update(totals, rounds=1, messages=expected.total())
        traffic.clear()

    def stranded(self) -> int:
        """qdeck's keys that still hold messages, although everything has been undone."""
        own = [key for node in self.servers.primaries for key in node.client.scan_iter("qdeck:*", 1000)]
        return sum(key.endswith((b":outbox", b":turn", b":trash", b":records")) for key in own)

    def _introduce(self, traffic: WorkerTraffic) -> None:
        """A key's type is learnt as an action is planned."""
        traffic.produce("waiting", 1, "live")
        traffic.produce("dead", 1, "sent")
        answer = self.dashboard.post(
            "/api/v1/operations", action="delete", queue=traffic.line.name, state="dead", all=True, undo=False
        )
        assert answer.ok, answer.text
        eventually(lambda: not self._running())
        traffic.clear()

    def _traffic(self, kind: str, name: str, number: int) -> Traffic:
        if kind in self._jobs:
            return JobTraffic(self.servers, kind, self._jobs[kind])
        return Traffic(self.servers, kind, name.format(kind=kind), number)

    def _layouts(self) -> set[str]:
        return {each["layout"] for each in self.dashboard.get("/api/v1/queues").json()["queues"]}

    def _restored(self, originals: list[Operation]) -> int:
        return sum(
            undo.changed for each in originals for undo in self.store.operations.recent(9, undoes=each.id)
        )

    def operate(
        self, traffic: Flowing, request: tuple[str, dict], fault: str | None, key: str
    ) -> list[Operation]:
        """Runs a request under traffic, and returns its operations as they stand once all is quiet."""
        self.servers.secure()
        began, copies = time.time(), 2 if fault == "overlapping operations" else 1
        with traffic.flowing(), ThreadPoolExecutor(copies) as pool:
            asked = [
                pool.submit(eventually, partial(self._ask, *request, began, copy), 90)
                for copy in range(copies)
            ]
            while fault and not (self._running() or asked[0].done()):
                time.sleep(0.001)
            if fault:
                time.sleep(self._random.uniform(0, 0.03))
                with self.strike(fault, key):
                    # It was running before the fault, so if it still is, the fault fell inside it.
                    self.counts[fault] += self._running() >= copies
            try:
                for each in asked:
                    each.result()
                eventually(lambda: not self._running(), 120)
            except AssertionError as error:
                running = self.store.operations.recent(2, status="running")
                error.add_note(f"{fault}: {self.refusal} {[(each.summary, each.note) for each in running]}")
                raise
        eventually(self.is_settled, 120)
        operations = [each for each in self.store.operations.recent(9) if each.started_at >= began]
        self.counts.update(operations=len(operations), changed=sum(each.changed for each in operations))
        self.counts["ended as failed"] += sum(each.status != "done" for each in operations)
        return operations

    def _ask(self, path: str, arguments: dict, began: float, copy: int) -> bool | None:
        """As a careful client does, it sends the same request until there is an answer."""
        if "json" in arguments:
            arguments = {"json": arguments["json"] | {"key": f"{began}/{copy}"}}
        elif self.store.operations.recent(1) and self.store.operations.recent(1)[0].started_at >= began:
            return True
        with suppress(requests.RequestException):
            answer = self.dashboard.http.post(f"{self.dashboard.url}/api/v1{path}", timeout=90, **arguments)
            assert answer.ok or answer.status_code in (409, 502, 503), answer.text
            self.refusal = None if answer.ok else answer.text
            return answer.ok or "Nothing is left" in answer.text

    def _running(self) -> int:
        return len(self.store.operations.recent(2, status="running"))

    def is_settled(self) -> bool | None:
        """Whether qdeck has compared its recent operations with the processes that are running now."""
        with suppress(redis.RedisError):
            running = {None, "", *(node.client.info("server")["run_id"] for node in self.servers.primaries)}
            recent = self.store.operations.recent(3)
            return self.servers.healthy() and all(
                each.run_id in running and not each.unsettled for each in recent
            )

    def _audit(
        self, traffic: Traffic, operations: list[Operation], added: list[bytes], removed: int, moved: int
    ) -> None:
        """The reported counts must be what Redis holds."""
        waiting, dead = traffic.held("waiting"), traffic.held("dead")
        sent = Counter([*traffic.ledger("waiting"), *traffic.ledger("dead"), *added])
        found = (
            (sent - waiting - dead).total(),
            len(waiting.keys() & traffic.ledger("dead")),
            (waiting + dead - sent).total(),
        )
        if found != (removed, moved, 0):
            outcomes = [(each.summary, each.status, each.note) for each in operations]
            print(f"{traffic.kind}: found {found}, reported {removed, moved}: {outcomes}")
            self.counts[
                "false done" if all(each.status == "done" for each in operations) else "wrong count"
            ] += 1
        trims_dead = any((each.action, each.state) == ("trim", "dead") for each in operations)
        self.counts["below keep"] += trims_dead and dead.total() < KEEP

    @contextmanager
    def strike(self, fault: str, key: str) -> Iterator[None]:
        if fault == "overlapping operations":
            yield
        elif fault == "kill -9":
            self.dashboard.kill()
            yield
            self.dashboard.start()
        else:
            with self.servers.strike(fault, key):
                yield


def _fits(order: dict, kind: str, fault: str) -> bool:
    if order["action"] == "import":
        return kind in KINDS and fault != "overlapping operations"
    return kind != "stream" or order.get("drop") != "newest"


def _import(place: dict, kind: str, bodies: list[bytes]) -> tuple[str, dict]:
    lines = (
        {"fields": ["body", body.decode()]}
        if kind == "stream"
        else {"body": body.decode(), "score": at if kind == "zset" else None}
        for at, body in enumerate(bodies)
    )
    return "/import", {"params": place, "data": "\n".join(map(json.dumps, lines))}
