"""Rounds of the fault run that follow each message to its worker, and rounds beside later arrivals."""

import random
import time
from collections import Counter
from contextlib import suppress

import requests

from benchmarks.fault_rig import Rig
from benchmarks.worker_traffic import CAP, LINES, RANKED, Line, WorkerTraffic
from queues.store.operations import Operation
from tests.support.processes import eventually

BY_HAND, BY_POLICY, SELECTED = 3000, 400, 8000


def requeue_round(rig: Rig, number: int, fault: str, chance: random.Random, *, by_policy: bool) -> None:
    """Dead letters go to a worker that drops and fails some. What is not known to be done is restored."""
    line = LINES[number % len(LINES)]
    traffic = WorkerTraffic(rig.servers, line, number, equal=chance.random() < 0.5)
    if line.cap and line.kind == "stream":
        # It has been in use, so it is at its cap.
        for _ in range(2 * CAP // 5):
            traffic.produce("waiting", 5, "live")
            traffic.work()
    traffic.produce("dead", BY_POLICY if by_policy else BY_HAND, "sent")
    victim = traffic.keys[chance.choice(["dead", "waiting"])]
    rig.servers.prepare(fault, victim)
    sent = (_by_policy if by_policy else _by_hand)(rig, traffic, fault, victim)
    _audit(rig, traffic, fault, knew_cap=line.kind == "stream" or all('"cap"' in each.plan for each in sent))
    rig.counts.update({"rounds with a policy" if by_policy else "rounds with a worker": 1})
    traffic.clear()


def _by_hand(rig: Rig, traffic: WorkerTraffic, fault: str, victim: str) -> list[Operation]:
    order = {"action": "requeue", "queue": traffic.line.name, "all": True}
    sent = rig.operate(traffic, ("/operations", {"json": order}), fault, victim)
    traffic.work_off()
    for each in sent:
        _restore(rig, f"/operations/{each.id}/undo", taken="true")
    return sent


def _by_policy(rig: Rig, traffic: WorkerTraffic, fault: str, victim: str) -> list[Operation]:
    name, began = traffic.line.name, time.time()
    terms = {"queue": name, "after": "100ms", "max_attempts": 2}
    rig.servers.secure()
    [policy] = rig.dashboard.post("/api/v1/policies", kind="retry", terms=terms).json()["policies"]

    def sent() -> list[Operation]:
        return [each for each in rig.store.operations.recent(999, queue=name) if each.started_at >= began]

    def at_rest() -> bool | None:
        time.sleep(0.2)
        with suppress(requests.RequestException):
            standing = rig.dashboard.get("/api/v1/policies").json()["policies"][0]["queues"][0]
            return standing["phase"] == "waiting" and len(traffic.held("dead")) == standing["gave_up"]

    with traffic.flowing():
        eventually(lambda: time.sleep(0.05) or len(sent()) > 2, 120)
        with rig.strike(fault, victim):
            rig.counts[fault] += 1
        eventually(rig.is_settled, 120)
        eventually(at_rest, 300)
    traffic.work_off()
    batches = sent()
    _restore(rig, f"/policies/{policy['id']}/restore", queue=name)
    assert rig.dashboard.post(f"/api/v1/policies/{policy['id']}/delete").ok
    rig.counts.update(operations=len(batches), changed=sum(each.changed for each in batches))
    return batches


def _restore(rig: Rig, path: str, **query: str) -> None:
    answer = rig.dashboard.http.post(f"{rig.dashboard.url}/api/v1{path}", params=query, timeout=90)
    assert answer.ok or "Nothing is left" in answer.text, answer.text
    if answer.ok:
        eventually(lambda: not rig.store.operations.get(answer.json()["id"]).running, 120)
        rig.counts["restored"] += rig.store.operations.get(answer.json()["id"]).changed


def _audit(rig: Rig, traffic: WorkerTraffic, fault: str, knew_cap: bool) -> None:
    """Each message has run or is a dead letter. One that ran and left no record may be both, and no more."""
    sent, live = Counter(traffic.noted("dead", "sent")), Counter(traffic.noted("waiting", "live"))
    ran, dead = Counter(traffic.noted("waiting", "ran")), Counter(traffic.held("dead"))
    pushed_out = (live - ran).total()
    totals = {
        "lost": (sent - ran - dead).total() + (pushed_out if knew_cap or not traffic.line.cap else 0),
        "doubled": (ran - sent - live).total() + (dead - sent).total(),
    }
    if any(totals.values()):
        print(f"{fault}, {traffic.line}, {len(sent)} bodies: {totals}")
        for each in rig.store.operations.recent(2, queue=traffic.line.name):
            print(f"  {each.summary}: {each.status}, {each.changed}; {each.note}; {each.traced}")
    rig.counts.update(totals, rounds=1, messages=(sent + live).total())
    rig.counts["pushed out by a cap not yet seen"] += 0 if knew_cap else pushed_out


def arrivals_round(rig: Rig, number: int, fault: str, chance: random.Random) -> None:
    """A filtered delete in a list of three bodies or a priority set, while equal messages come and go."""
    line: Line = chance.choice([LINES[0], RANKED])
    traffic = WorkerTraffic(rig.servers, line, number, equal=line.kind == "list")
    traffic.faulty = False
    traffic.produce("waiting", SELECTED, "early")
    rig.servers.prepare(fault, line.name)
    order = {"action": "delete", "queue": line.name, "state": "waiting"}
    order["match"] = "job 1" if line.kind == "list" else '"job":"1"'
    arrivals, began = _Arrivals(rig, traffic), time.time()
    with traffic.repeating(lambda: arrivals.push_once_begun(began), 0.003):
        deleted = rig.operate(arrivals, ("/operations", {"json": order}), fault, line.name)
    early, late = traffic.noted("waiting", "early"), traffic.noted("waiting", "late")
    found = traffic.noted("waiting", "ran") + traffic.held("waiting")
    # In a list every later arrival stands behind all the others, in its order.
    kept = found[len(found) - len(late) :] if line.kind == "list" else late
    taken = (Counter(late) - Counter(found)).total() or int(kept != late)
    wrong = len(early) + len(late) - len(found) != sum(each.changed for each in deleted)
    if taken or wrong:
        print(f"{fault}, {line}: {taken} later arrivals taken; {[each.note for each in deleted]}")
    rig.counts.update({"later arrivals taken": taken, "later arrivals": len(late), "wrong count": wrong})
    rig.counts.update(rounds=1, messages=len(early) + len(late))
    for each in deleted:
        rig.dashboard.post(f"/api/v1/operations/{each.id}/free")
    traffic.clear()


class _Arrivals:
    """Its worker starts at once, and its producer when the operation has begun."""

    def __init__(self, rig: Rig, traffic: WorkerTraffic) -> None:
        self._rig, self._traffic, self._begun = rig, traffic, False

    def flowing(self):
        return self._traffic.repeating(self._traffic.work, 0.01)

    def push_once_begun(self, began: float) -> None:
        if self._begun:
            self._traffic.produce("waiting", 3, "late")
        else:
            latest = self._rig.store.operations.recent(1)
            self._begun = any(each.started_at >= began for each in latest)
