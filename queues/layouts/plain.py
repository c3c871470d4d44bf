"""Hand-made queues: a list or a sorted set, with companions for the other states."""

import time
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from queues.broker.bins import length_command
from queues.broker.keys import aside_of
from queues.broker.link import Link
from queues.config.schema import QueueConfig, Settings
from queues.errors import Problem
from queues.layouts import companions
from queues.layouts.base import Layout, Survey
from queues.layouts.heads import look_at_heads
from queues.layouts.placing import place
from queues.messages.decoding import decode
from queues.messages.fields import time_of
from queues.model import (
    OWN_PREFIX,
    SECONDS_RANGE,
    Bin,
    Change,
    Command,
    End,
    Entry,
    Finding,
    Head,
    Kind,
    Queue,
    Reading,
    Scores,
    State,
    key_text,
    unix_time,
)

_ENDS = {"left": End.LEFT, "min": End.LEFT, "right": End.RIGHT, "max": End.RIGHT}
_LOW, _HIGH = SECONDS_RANGE


class Plain(Layout):
    """A finding's shape is "list", or what a sorted set's scores mean."""

    name = "plain"
    bare = True

    def discover(self, link: Link, settings: Settings) -> Iterator[list[Finding]]:
        for keys in link.scan("TYPE", "list"):
            yield [Finding(self.name, key, "list") for key in keys if _wanted(key, settings)]
        for keys in link.scan("TYPE", "zset"):
            yield self._sorted_sets(link, [key for key in keys if _wanted(key, settings)])

    def examine(self, link: Link, queues: Sequence[Queue]) -> list[Finding]:
        keys = [bin.key for queue in queues for bins in queue.bins.values() for bin in bins]
        types = dict(zip(keys, link.each([("TYPE", key) for key in keys]), strict=True))
        lists = [Finding(self.name, key, "list") for key in keys if types[key] == b"list"]
        return lists + self._sorted_sets(link, [key for key in keys if types[key] == b"zset"])

    def _sorted_sets(self, link: Link, keys: list[bytes]) -> list[Finding]:
        ranges = (("-inf", "+inf"), (_LOW, _HIGH), (_LOW * 1000, _HIGH * 1000))
        counts = link.each([("ZCOUNT", key, *limits) for key in keys for limits in ranges])
        findings = []
        for at, key in enumerate(keys):
            total, seconds, milliseconds = counts[3 * at : 3 * at + 3]
            if all(isinstance(count, int) for count in (total, seconds, milliseconds)) and total:
                unit = Scores.SECONDS if seconds >= milliseconds else Scores.MILLISECONDS
                timed = 2 * (seconds + milliseconds) >= total
                findings.append(Finding(self.name, key, unit.value if timed else Scores.PRIORITY.value))
        return findings

    def queues(
        self, server: str, settings: Settings, findings: Sequence[Finding], answers: Mapping[str, str]
    ) -> list[Queue]:
        shapes = {finding.key: finding.shape for finding in findings}
        configs = {(config.key or config.name).encode(): config for config in settings.queue}
        taken = {key.encode() for config in settings.queue for key in config.keys}
        kinds = {
            key: Kind.LIST if shape == "list" else Kind.ZSET
            for key, shape in shapes.items()
            if settings.discover and key not in taken and _wanted(key, settings)
        }
        families = companions.group(kinds, set(configs))
        queues = []
        for config in settings.queue:
            key = (config.key or config.name).encode()
            given = {State.DEAD: config.dead, State.ACTIVE: config.active, State.DELAYED: config.delayed}
            family = families.get(key, {}) | {state: [name.encode()] for state, name in given.items() if name}
            queues.append(self._queue(server, config.name, key, family, shapes, answers, config))
        names = {config.name for config in settings.queue}
        for key in sorted(families.keys() - configs.keys()):
            name = key_text(key)
            name += " (discovered)" if name in names else ""
            queues.append(self._queue(server, name, key, families[key], shapes, answers, None))
        return queues

    def _queue(
        self,
        server: str,
        name: str,
        key: bytes,
        family: Mapping[State, list[bytes]],
        shapes: Mapping[bytes, str],
        answers: Mapping[str, str],
        config: QueueConfig | None,
    ) -> Queue:
        pop = (config and config.pop) or answers.get(name)
        head = _ENDS.get(pop or "")
        shape = shapes.get(key, "priority" if pop in ("min", "max") else "list")
        if config and (config.score or config.pop in ("min", "max")):
            shape = config.score or Scores.PRIORITY
        if shape == "list":
            bins = {State.WAITING: (Bin(key, Kind.LIST, head),)}
        elif shape == Scores.PRIORITY:
            bins = {State.WAITING: (Bin(key, Kind.ZSET, head, Scores.PRIORITY),)}
        else:
            bins = {State.DELAYED: (Bin(key, Kind.ZSET, End.LEFT, Scores(shape)),)}

        def companion(state: State, key: bytes) -> Bin:
            held = shapes.get(key, "list")
            if held != "list" or state is State.DELAYED:
                return Bin(key, Kind.ZSET, End.LEFT, Scores.SECONDS if held == "list" else Scores(held))
            # A program that pushes its queue on one side pushes its other lists on that side too.
            # Beside a sorted set there is no such clue, and only the order of a requeue rests on it.
            usual = head if shape == "list" else End.LEFT
            return Bin(key, Kind.LIST, (state is State.DEAD and config and config.dead_oldest) or usual)

        more = {state: tuple(companion(state, key) for key in keys) for state, keys in family.items()}
        ordered = {s: (*bins.get(s, ()), *more.get(s, ())) for s in State if s in bins or s in more}
        paths = (config.time_field, config.error_field, config.id_field) if config else ()
        fixed = bool(config and config.pop)
        return Queue(server, self.name, name, ordered, config is not None, key in shapes, fixed, *paths)

    def survey(self, queue: Queue, now: float, last: Reading | None) -> Survey:
        commands = [length_command(bin) for bins in queue.bins.values() for bin in bins]
        for bin in queue.bins.get(State.DELAYED, ()):
            commands += [("ZCOUNT", bin.key, "-inf", repr(now)), ("ZCOUNT", bin.key, _HIGH, repr(now * 1000))]
        # Dead letters that an operation has set aside still count. Only a long list is ever sifted.
        dead = queue.bins.get(State.DEAD, ())
        sifted = dead and dead[0].kind is Kind.LIST and (not last or last.counts.get(State.DEAD, 0) > 1000)
        replies = iter((yield [length_command(aside_of(dead[0])), *commands] if sifted else commands))
        aside = next(replies) if sifted else 0
        counts, error = {}, None
        for state, bins in queue.bins.items():
            lengths = [next(replies) for _ in bins]
            if problem := next((each for each in lengths if isinstance(each, Problem)), None):
                error = str(problem)
            else:
                counts[state] = sum(lengths) + (
                    aside if state is State.DEAD and isinstance(aside, int) else 0
                )
        due = list(replies)
        overdue = sum(due) if due and all(isinstance(each, int) for each in due) else None
        backlog = counts.get(State.WAITING) if queue.home is State.WAITING else overdue
        heads: tuple[Head, ...] = ()
        if backlog:
            home = queue.bins[queue.home][0]
            heads = yield from look_at_heads(home, now, last, lambda entry: _time(queue, home, entry))
        return Reading.of(queue, counts=counts, overdue=overdue, error=error, backlog=backlog, heads=heads)

    def requeue(
        self, link: Link, queue: Queue, source: Bin, entries: Sequence[Entry], front: bool
    ) -> list[Change]:
        target = queue.bins[queue.home][0]
        if source == target and queue.home is State.DELAYED and not front:
            return [_due_now(target, entry) for entry in entries]
        changes = place(link, target, [entry.value for entry in entries], front)
        if source == target and target.kind is Kind.ZSET:
            return [Change(change.writes, stays=True) for change in changes]
        return changes


def _wanted(key: bytes, settings: Settings) -> bool:
    """A pattern that names a queue covers its companions too."""
    if key.startswith(OWN_PREFIX):
        return False
    if settings.include == ["*"] and not settings.exclude:
        return True
    names = {key_text(key), key_text(companions.stem(key))}

    def matches(patterns: list[str]) -> bool:
        return any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)

    return matches(settings.include) and not matches(settings.exclude)


def _time(queue: Queue, bin: Bin, entry: Entry) -> float | None:
    if entry.score and bin.scores is not Scores.PRIORITY:
        return unix_time(float(entry.score))
    return time_of(decode(entry.value).value, queue.time_field)


def _due_now(bin: Bin, entry: Entry) -> Change:
    """In a queue that is only a delayed set, running a message now is a change of score."""
    score, now = float(entry.score or 0), time.time()
    due = int(now * 1000) if score >= _HIGH else int(now)
    overdue = (unix_time(score) or score) <= now
    writes: tuple[Command, ...] = () if overdue else (("ZADD", bin.key, due, entry.value),)
    return Change(writes, stays=True)
