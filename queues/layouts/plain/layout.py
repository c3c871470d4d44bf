"""Which keys make a hand-made queue, and how its messages are requeued."""

import time
from collections.abc import Mapping, Sequence

from queues.broker.client import Client
from queues.config.schema import POP_ENDS, QueueConfig, Settings
from queues.layouts.base import Intent, Layout, SampleContext, Sampling
from queues.layouts.plain.sampling import sample_plain
from queues.layouts.shared import companions, shapes
from queues.layouts.shared.enqueue import place
from queues.layouts.shared.refusals import NOT_A_STREAM
from queues.model.change import Change, Command
from queues.model.keys import key_text
from queues.model.message import Entry
from queues.model.queue import Bin, End, Finding, KeyUse, Kind, Queue, QueueSettings, Scores, State
from queues.model.times import SECONDS_RANGE, unix_time

_HIGH = SECONDS_RANGE[1]
_REFUSALS = {"claim": NOT_A_STREAM}


class Plain(Layout):
    name = shapes.PLAIN
    bare = True

    def examine(self, client: Client, queues: Sequence[Queue]) -> list[Finding]:
        return shapes.examine(client, queues)

    def queues(
        self,
        server: str,
        settings: Settings,
        findings: Sequence[Finding],
        stored: Mapping[str, QueueSettings],
    ) -> list[Queue]:
        held = {finding.key: finding.shape for finding in findings}
        configs = {config.main_key: config for config in settings.queue}
        taken = {key.encode() for config in settings.queue for key in config.keys}
        kinds = {
            key: Kind.LIST if shape == "list" else Kind.ZSET
            for key, shape in held.items()
            if settings.discover
            and key not in taken
            and shapes.wanted(key, settings)
            and shape != Kind.STREAM
        }
        families, streams = companions.group(kinds, set(configs)), shapes.streams_among(findings, settings)
        for key in streams & families.keys():
            # A list or sorted set is no state of a stream, whatever its name, so it stands alone.
            families |= {each: {} for keys in families.pop(key).values() for each in keys}
        queues = []
        for config in settings.queue:
            if (key := config.main_key) in streams:
                continue
            given = {State.DEAD: config.dead, State.ACTIVE: config.active, State.DELAYED: config.delayed}
            family = families.get(key, {}) | {state: [name.encode()] for state, name in given.items() if name}
            queues.append(self._queue(server, config.name, key, family, held, stored, config))
        names = {config.name for config in settings.queue}
        for key in sorted(families.keys() - configs.keys()):
            name = key_text(key)
            name += " (discovered)" if name in names else ""
            queues.append(self._queue(server, name, key, families[key], held, stored, None))
        return queues

    def _queue(
        self,
        server: str,
        name: str,
        key: bytes,
        family: Mapping[State, list[bytes]],
        held: Mapping[bytes, str],
        stored: Mapping[str, QueueSettings],
        config: QueueConfig | None,
    ) -> Queue:
        own = stored.get(name, QueueSettings())
        pop = (config and config.pop) or own.pop
        dead_given = (config and config.dead_oldest) or own.dead_oldest or own.dead_oldest_observed
        dead_oldest = dead_given or own.dead_oldest_by_times
        head = POP_ENDS.get(pop or "")
        shape = held.get(key, "priority" if pop in ("min", "max") else "list")
        if config and (config.score or config.pop in ("min", "max")):
            shape = config.score or Scores.PRIORITY
        if shape == "list":
            bins = {State.WAITING: (Bin(key, Kind.LIST, head),)}
        elif shape == Scores.PRIORITY:
            bins = {State.WAITING: (Bin(key, Kind.ZSET, head, Scores.PRIORITY),)}
        else:
            bins = {State.DELAYED: (Bin(key, Kind.ZSET, End.LEFT, Scores(shape)),)}

        def companion(state: State, key: bytes) -> Bin:
            its = "list" if held.get(key) == Kind.STREAM else held.get(key, "list")
            if its != "list" or state is State.DELAYED:
                return Bin(key, Kind.ZSET, End.LEFT, Scores.SECONDS if its == "list" else Scores(its))
            # Most programs push all their lists on one side. Nothing is deleted on that guess alone.
            usual = head if shape == "list" else End.LEFT
            if state is not State.DEAD:
                return Bin(key, Kind.LIST, usual)
            oldest, alone = End(dead_oldest) if dead_oldest else usual, len(family[state]) == 1
            return Bin(key, Kind.LIST, oldest, head_assumed=alone and not dead_oldest, may_rotate=alone)

        more = {state: tuple(companion(state, key) for key in keys) for state, keys in family.items()}
        ordered = {s: (*bins.get(s, ()), *more.get(s, ())) for s in State if s in bins or s in more}
        paths = config.paths if config else {}
        fixed = bool(config and config.pop)
        return Queue(
            server,
            self.name,
            name,
            ordered,
            config is not None,
            seen=key in held,
            confirmed=own.confirmed_key == key_text(key),
            dead_order_fixed=bool(dead_given),
            end_fixed=fixed,
            refusals=_REFUSALS,
            use=KeyUse.QUEUE if config or family or head or own.behaviour == "queue" else KeyUse.UNSURE,
            **paths,
        )

    def sample(self, queue: Queue, context: SampleContext) -> Sampling:
        return sample_plain(queue, context)

    def requeue(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        within_a_set = intent.source == intent.target and intent.source.kind is Kind.ZSET
        if within_a_set and intent.state is State.DELAYED and not intent.front:
            return [_due_now(intent.source, entry) for entry in entries]
        changes = self.move(intent, entries)
        return [Change(change.writes, stays=True) for change in changes] if within_a_set else changes

    def move(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        assert intent.target
        return place(intent.client, intent.target, [entry.value for entry in entries], intent.front)


def _due_now(bin: Bin, entry: Entry) -> Change:
    """In a queue that is only a delayed set, running a message now is a change of score."""
    score, now = float(entry.score or 0), time.time()
    due = int(now * 1000) if score >= _HIGH else int(now)
    overdue = (unix_time(score) or score) <= now
    writes: tuple[Command, ...] = () if overdue else (("ZADD", bin.key, due, entry.value),)
    return Change(writes, stays=True)
