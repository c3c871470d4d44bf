"""Reading what parents wait for. Like a sample, each generator yields commands and is sent the replies."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from queues.broker.client import Client
from queues.errors import Problem
from queues.layouts.bullmq.dependencies import DEPENDENCIES, IGNORED, PROCESSED, UNSUCCESSFUL
from queues.layouts.flows import ChildCounts
from queues.model.change import Command

T = TypeVar("T")
Reading = Generator[list[Command], list[Any], T]

NEWEST_FAILURES, MOST_QUEUES = 100, 3
"""A large flow is searched for so many of the latest failures, in so many of its children's queues."""
MOST_NESTED = 10
"""How many children that are parents themselves are read at each level."""


@dataclass
class Children:
    """One parent's children. Each list holds the keys of some pending ones."""

    pending: int
    completed: int
    ignored: int
    failed_parent: int
    read: list[bytes]
    failed: list[bytes] = field(default_factory=list)
    gone: list[bytes] = field(default_factory=list)
    parents: list[bytes] = field(default_factory=list)
    stuck: list[bytes] = field(default_factory=list)

    @property
    def counts(self) -> ChildCounts:
        total = self.pending + self.completed + self.ignored + self.failed_parent
        troubled = len(self.failed), len(self.gone), len(self.stuck)
        partly = len({*self.read, *self.failed}) < self.pending
        return ChildCounts(total, self.pending, *troubled, self.failed_parent, self.ignored, partly)


def run(client: Client, reading: Reading[T]) -> T:
    try:
        commands = next(reading)
        while True:
            commands = reading.send(client.each(commands))
    except StopIteration as done:
        result: T = done.value
        return result


def ask(commands: Iterable[Command]) -> Reading[dict[Command, Any]]:
    """Returns the replies by command. One that Redis refused is left out."""
    distinct = list(dict.fromkeys(commands))
    replies = (yield distinct) if distinct else []
    pairs = zip(distinct, replies, strict=True)
    return {command: reply for command, reply in pairs if not isinstance(reply, Problem)}


def read_children(parents: Sequence[bytes], most: int, depth: int = 0) -> Reading[dict[bytes, Children]]:
    """Reads `most` children of each parent, and `depth` levels below. An unreadable parent is left out."""
    replies = yield from ask(each for key in parents for each in (*_counting(key), _scan(key, most)))
    found = {}
    for key in parents:
        if all(command in replies for command in (*_counting(key), _scan(key, most))):
            pending, completed, ignored, failed_parent = (replies[each] for each in _counting(key))
            read = sorted(set(replies[_scan(key, most)][1]))[:most]
            found[key] = Children(pending, completed, ignored, failed_parent, read)
    yield from _find_trouble(found, most)
    if depth:
        yield from _find_stuck(found, most, depth)
    return found


def _counting(key: bytes) -> list[Command]:
    return [
        ("SCARD", key + DEPENDENCIES),
        ("HLEN", key + PROCESSED),
        ("HLEN", key + IGNORED),
        ("ZCARD", key + UNSUCCESSFUL),
    ]


def _scan(key: bytes, most: int) -> Command:
    return ("SSCAN", key + DEPENDENCIES, 0, "COUNT", most)


def _times(child: bytes) -> Command:
    return ("HMGET", child, "timestamp", "finishedOn")


def _has_children(child: bytes) -> Command:
    return ("EXISTS", child + DEPENDENCIES)


def _latest_failures(children: Children) -> dict[bytes, Command]:
    """Returns, by the start of its keys, the read of each queue in which unread children may have failed."""
    if len(children.read) >= children.pending:
        return {}
    starts = dict.fromkeys(child.rpartition(b":")[0] + b":" for child in children.read)
    return {
        start: ("ZRANGE", start + b"failed", -NEWEST_FAILURES, -1) for start in islice(starts, MOST_QUEUES)
    }


def _find_trouble(found: Mapping[bytes, Children], most: int) -> Reading[None]:
    """A child that completes leaves the dependencies. So one that is there and has finished has failed."""
    asked = [
        read(child) for each in found.values() for child in each.read for read in (_times, _has_children)
    ]
    asked += [command for each in found.values() for command in _latest_failures(each).values()]
    replies = yield from ask(asked)
    for children in found.values():
        times = {child: replies[_times(child)] for child in children.read if _times(child) in replies}
        children.gone = [child for child, (created, finished) in times.items() if not (created or finished)]
        failed = [child for child, (_, finished) in times.items() if finished]
        for start, command in _latest_failures(children).items():
            failed += [start + id for id in replies.get(command, ()) if start + id not in children.gone]
        children.failed = list(dict.fromkeys(failed))
        unfinished = [child for child, (created, finished) in times.items() if created and not finished]
        children.parents = [child for child in unfinished if replies.get(_has_children(child))]
    yield from _keep_dependencies(found, most)


def _keep_dependencies(found: Mapping[bytes, Children], most: int) -> Reading[None]:
    """Drops the failures of other flows, and the children that have completed since they were listed."""
    doubtful = {key: (*each.failed, *each.gone) for key, each in found.items() if each.failed or each.gone}
    checks: dict[bytes, Command] = {
        key: ("SMISMEMBER", key + DEPENDENCIES, *children) for key, children in doubtful.items()
    }
    replies = yield from ask(checks.values())
    # A Redis user that may not run SMISMEMBER can list the same children again.
    scans = yield from ask(_scan(key, most) for key in doubtful if checks[key] not in replies)
    for key, children in doubtful.items():
        still = {child for child, is_in in zip(children, replies.get(checks[key], ()), strict=False) if is_in}
        still.update(scans.get(_scan(key, most), (0, ()))[1])
        found[key].failed = [child for child in found[key].failed if child in still]
        found[key].gone = [child for child in found[key].gone if child in still]


def _find_stuck(found: Mapping[bytes, Children], most: int, depth: int) -> Reading[None]:
    # Every parent's first comes before any parent's second.
    nested = sorted((at, child) for each in found.values() for at, child in enumerate(each.parents))
    below = yield from read_children([child for _, child in nested[:MOST_NESTED]], most, depth - 1)
    stuck = {key for key, each in below.items() if each.failed or each.gone or each.stuck}
    for children in found.values():
        children.stuck = [child for child in children.parents if child in stuck]
