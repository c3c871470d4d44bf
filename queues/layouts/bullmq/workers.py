"""Bull's and BullMQ's workers. They record nothing but a name on their connection, and a lock on each job."""

import re
from base64 import b64encode
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from queues.broker.client import Client
from queues.errors import Problem
from queues.layouts.bullmq.keys import key_of, number
from queues.model.keys import key_text
from queues.model.queue import Queue
from queues.model.times import unix_time
from queues.model.worker import Hold, RunningJob, Worker, merged

UNNAMED = "unnamed"
"""Stands for all workers that have no name, since nothing tells them apart."""
MOST_RUNNING = 1000
CLOCK_SLACK = 2
"""Seconds. Redis gives a connection's age in whole ones, and a job's start is by its worker's clock."""
MAY_BE_RUNNING = "its lock has lapsed, but the worker that took it is connected and may still be running it"


Connection = dict[bytes, bytes]
Connections = dict[bytes, list[Connection]]
"""Connections by their name, less the part that a named worker adds."""
Lister = Callable[[], list[Connection] | None]
"""Lists the present connections of a queue's workers."""


def named_connections(client: Client) -> Connections | None:
    listing, own_id = client.each([("CLIENT", "LIST"), ("CLIENT", "ID")])
    if isinstance(listing, Problem):
        return None
    # Queues of one name in two databases give their workers the same name.
    own = None if isinstance(own_id, Problem) else re.search(rb"(?m)^id=%d .*? db=(\d+)" % own_id, listing)
    connections: Connections = {}
    for line in listing.splitlines():
        if b" name= " not in line:
            connection = dict(field.partition(b"=")[::2] for field in line.split())
            if b"name" in connection and (not own or connection.get(b"db") == own[1]):
                connections.setdefault(connection[b"name"].partition(b":w:")[0], []).append(connection)
    return connections


def connections_of(queue: Queue, connections: Connections) -> list[Connection]:
    """Returns one connection for each worker. Any colon in its name may be the end of the prefix."""
    if not connections:
        return []
    path = queue.prefix + queue.stem
    ends = [colon.end() for colon in re.finditer(b":", path)]
    found = [each for end in ends for each in connections.get(path[:end] + b64encode(path[end:]), ())]
    # The Python worker leaves the queue's name as it is, and names all its connections. One of them blocks.
    by_name: dict[bytes, list[Connection]] = {}
    for each in connections.get(path, ()):
        by_name.setdefault(each[b"name"], []).append(each)
    for own in by_name.values():
        found += [each for each in own if each.get(b"cmd") == b"bzpopmin"] or own[:1]
    return found


def list_workers(
    client: Client, queue: Queue, connections: Sequence[Connection] | None, connected_now: Lister
) -> list[Worker]:
    """`connections` may be some seconds old, and is None where the server does not list them."""
    ids = _active(client, queue)
    holds, now = dict(zip(ids, holds_of(client, queue, ids), strict=True)), client.clock.now()
    abandoned: list[bytes] = []
    # A job with no start has only just been taken. Bull and BullMQ 4 lock it in a second step.
    if unlocked := without_lock(client, queue, [id for id in ids if holds[id].since]):
        connections = connected_now()
        # A job that has finished meanwhile has no lock either.
        active = set(_active(client, queue))
        holds = {id: hold for id, hold in holds.items() if id in active}
        unlocked = without_lock(client, queue, [id for id in unlocked if id in active])
        abandoned = [id for id in unlocked if not may_be_running(holds[id], connections or (), now)]
    by_name: dict[str, list[Connection]] = {hold.worker or UNNAMED: [] for hold in holds.values()}
    for connection in connections or ():
        by_name.setdefault(_name_of(connection), []).append(connection)
    workers = []
    for name, own in sorted(by_name.items()):
        held = [hold for hold in holds.values() if hold.worker == name]
        signs = [hold.since or 0 for hold in held] + [now - (number(each.get(b"idle")) or 0) for each in own]
        left = sum(holds[id].worker == name for id in abandoned)
        # A lock outlasts its worker by a little, and lapses under one that is too busy to renew it.
        is_gone = connections is not None and left == len(held)
        alive = bool(own) if own or is_gone else None
        worker = Worker.holding(name, held, max(signs) or None, alive, _details(own, connections is not None))
        workers.append(replace(worker, abandoned=left, processes=1 if connections is None else len(own)))
    return workers


class _ActiveJob(NamedTuple):
    job: RunningJob
    hold: Hold
    has_lapsed: bool


def all_workers(
    client: Client,
    queues: Sequence[Queue],
    busy: Collection[str],
    connections: Connections | None,
    of_workers: Callable[[list[Connection]], list[Connection]],
) -> list[Worker]:
    """Abandoned jobs are listed under a gone worker, also where others of its name are still connected."""
    active = _active_jobs(client, [queue for queue in queues if queue.id in busy])
    lapsed = {(id, each.job.id) for id, own in active.items() for each in own if each.has_lapsed}
    if doubtful := {id for id, _ in lapsed}:
        # A job that has finished meanwhile has no lock either, so it must be found twice.
        connections = named_connections(client)
        active |= _active_jobs(client, [queue for queue in queues if queue.id in doubtful])
    now, workers = client.clock.now(), []
    for queue in queues:
        own = of_workers(connections_of(queue, connections or {}))
        jobs: dict[tuple[str, bool], list[RunningJob]] = {(_name_of(each), False): [] for each in own}
        for job, hold, has_lapsed in active.get(queue.id, ()):
            is_gone = has_lapsed and (queue.id, job.id) in lapsed and not may_be_running(hold, own, now)
            jobs.setdefault((hold.worker or UNNAMED, is_gone and connections is not None), []).append(job)
        for (name, is_gone), running in jobs.items():
            named = [] if is_gone else [each for each in own if _name_of(each) == name]
            worker = Worker(
                name,
                moved_at=max((now - (number(each.get(b"idle")) or 0) for each in named), default=None),
                alive=bool(named) if named or is_gone else None,
                details=_details(named, connections is not None),
                processes=len(named),
                queues=(queue.name,),
                instance=f"{queue.id if name == UNNAMED else ''} {'gone' if is_gone else ''}",
                silent=connections is not None and not (named or is_gone),
            )
            workers.append(worker.running(running))
    return merged(workers)


def _active_jobs(client: Client, queues: Sequence[Queue]) -> dict[str, list[_ActiveJob]]:
    """Returns them by queue id."""
    pages = client.all([("LRANGE", key_of(queue, b"active"), -MOST_RUNNING, -1) for queue in queues])
    ids = [(queue, id) for queue, page in zip(queues, pages, strict=True) for id in page]
    rows = client.all([("HMGET", key_of(queue, id), "pb", "processedOn", "name") for queue, id in ids])
    locks = client.all([("EXISTS", key_of(queue, id) + b":lock") for queue, id in ids])
    active: dict[str, list[_ActiveJob]] = {queue.id: [] for queue in queues}
    for (queue, id), (worker, started, name), lock in zip(ids, rows, locks, strict=True):
        hold = Hold(key_text(worker or b"") or UNNAMED, unix_time(number(started) or 0))
        job = RunningJob(key_text(id), key_text(name[:200]) if name else None, hold.since, queue.name)
        active[queue.id].append(_ActiveJob(job, hold, bool(hold.since and not lock)))
    return active


def may_be_running(hold: Hold, connections: Sequence[Connection], now: float) -> bool:
    """Whether the worker that took a job may still be connected: one of its name has been since then."""
    return any(
        now - (number(each.get(b"age")) or 0) <= (hold.since or now) + CLOCK_SLACK
        for each in connections
        if hold.worker in (UNNAMED, _name_of(each))
    )


def _active(client: Client, queue: Queue) -> list[bytes]:
    ids: list[bytes] = client.call("LRANGE", key_of(queue, b"active"), -MOST_RUNNING, -1)
    return ids


def without_lock(client: Client, queue: Queue, ids: Sequence[bytes]) -> list[bytes]:
    locks = client.all([("EXISTS", key_of(queue, id) + b":lock") for id in ids])
    return [id for id, lock in zip(ids, locks, strict=True) if not lock]


def _name_of(connection: Connection) -> str:
    return key_text(connection[b"name"].partition(b":w:")[2]) or UNNAMED


def _details(own: Sequence[Connection], listed: bool) -> str:
    if not own:
        return "not connected" if listed else ""
    addresses = ", ".join(key_text(each.get(b"addr", b"")) for each in own[:3])
    return f"{len(own)} connections: {addresses}" if len(own) > 1 else addresses


def holds_of(client: Client, queue: Queue, ids: Sequence[bytes]) -> list[Hold]:
    jobs = client.all([("HMGET", key_of(queue, id), "pb", "processedOn") for id in ids])
    return [Hold(key_text(name or b"") or UNNAMED, unix_time(number(started) or 0)) for name, started in jobs]
