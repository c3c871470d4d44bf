"""Bull's and BullMQ's workers. They record nothing but a name on their connection, and a lock on each job."""

import re
import time
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace

from queues.broker.client import Client
from queues.errors import Problem
from queues.layouts.bullmq.keys import key_of, number
from queues.model.keys import key_text
from queues.model.queue import Queue
from queues.model.times import unix_time
from queues.model.worker import Hold, Worker

UNNAMED = "unnamed"
"""Stands for all workers that have no name, since nothing tells them apart."""
MOST_RUNNING = 1000


Connection = dict[bytes, bytes]
Connections = dict[bytes, list[Connection]]
"""Connections by their name, less the part that a named worker adds."""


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
    """One for each worker. Any colon may be the one that ends the prefix."""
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


def list_workers(client: Client, queue: Queue, connections: Sequence[Connection]) -> list[Worker]:
    ids = client.call("LRANGE", key_of(queue, b"active"), -MOST_RUNNING, -1)
    holds, now = holds_of(client, queue, ids), time.time()
    locks = client.all([("EXISTS", key_of(queue, id) + b":lock") for id in ids])
    by_name: dict[str, list[Connection]] = {hold.worker or UNNAMED: [] for hold in holds}
    for connection in connections:
        by_name.setdefault(key_text(connection[b"name"].partition(b":w:")[2]) or UNNAMED, []).append(
            connection
        )
    workers = []
    for name, own in sorted(by_name.items()):
        held = [(hold, lock) for hold, lock in zip(holds, locks, strict=True) if hold.worker == name]
        signs = [hold.since or 0 for hold, _ in held] + [
            now - (number(each.get(b"idle")) or 0) for each in own
        ]
        # A lock is renewed for as long as its worker lives, and outlasts it by a little.
        alive = True if own else None if any(lock for _, lock in held) else False
        addresses = ", ".join(key_text(each.get(b"addr", b"")) for each in own[:3])
        details = f"{len(own)} connections: {addresses}" if len(own) > 1 else addresses
        worker = Worker.holding(name, holds, max(signs) or None, alive, details)
        workers.append(replace(worker, abandoned=sum(not lock for _, lock in held)))
    return workers


def holds_of(client: Client, queue: Queue, ids: Sequence[bytes]) -> list[Hold]:
    jobs = client.all([("HMGET", key_of(queue, id), "pb", "processedOn") for id in ids])
    return [Hold(key_text(name or b"") or UNNAMED, unix_time(number(started) or 0)) for name, started in jobs]
