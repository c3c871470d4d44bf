"""Bull 4. Prioritized jobs stand in the one list of waiting jobs, and events are published, not stored."""

from collections.abc import Mapping, Sequence

from queues.broker.client import Client
from queues.config.schema import Settings
from queues.layouts.base import Intent, SampleContext, Sampling
from queues.layouts.bull import actions, templates
from queues.layouts.bull.pause import pausing, read_line
from queues.layouts.bull.runs import BullRuns
from queues.layouts.bullmq.detection import BULL, TYPED_ENDINGS, names_of, versions
from queues.layouts.bullmq.family import BullFamily, due_since
from queues.layouts.bullmq.flow import delta_of
from queues.layouts.bullmq.jobs import doubt_stalled
from queues.layouts.bullmq.keys import key_of
from queues.layouts.bullmq.workers import Connection, connections_of
from queues.layouts.capabilities import RanksInList
from queues.layouts.new_jobs import NewJob
from queues.layouts.runs import RecordsRuns, RunContext, RunSource
from queues.layouts.shared.doubts import DoubtsFailures
from queues.layouts.shared.pause_flag import TIMED, follow_flag
from queues.model.change import Change, Command, Guard
from queues.model.message import Entry
from queues.model.queue import DiscoveredKey, Kind, Queue, QueueSettings
from queues.model.template import Template

_SIGNS = (b":wait", b":paused", b":active", b":delayed", b":failed", b":completed", b":stalled-check")


class Bull(BullFamily, RanksInList, DoubtsFailures, RecordsRuns):
    name = "bull"
    waiting_bins = (b"wait", b"paused")

    def prefixes(self, settings: Settings) -> list[bytes]:
        """The prefixes that the config gives for BullMQ count for Bull too."""
        shared = getattr(settings.prefixes, self.reads)
        return [*super().prefixes(settings), *(text.encode() for text in shared)]

    def recognise(
        self, client: Client, settings: Settings, keys: Sequence[bytes], kind: Kind | None
    ) -> list[DiscoveredKey]:
        endings = TYPED_ENDINGS if kind else (b":id",)
        if not (keys := [key for key in keys if key.endswith(endings)]):
            return []
        names = names_of(keys, self.namespaces(settings))
        # Many applications end keys in ":id", and one command passes over each.
        signs = client.each([("EXISTS", *(b"%s%s%s" % (*name, end) for end in _SIGNS)) for name in names])
        names = [name for name, count in zip(names, signs, strict=True) if isinstance(count, int) and count]
        return [
            self.discovered_key(*name, BULL)
            for name, found in versions(client, names).items()
            if found == BULL
        ]

    def queues(
        self,
        server: str,
        settings: Settings,
        discovered_keys: Sequence[DiscoveredKey],
        stored: Mapping[str, QueueSettings],
    ) -> list[Queue]:
        # The same keys may have been found under two splits into prefix and name. BullMQ's split wins.
        prefixes = self.namespaces(settings)
        ranked = sorted(
            discovered_keys, key=lambda each: (each.shape != BULL, _rank(each, prefixes), each.key)
        )
        by_path = {each.key.replace(b"\0", b"", 1): each for each in ranked}
        own = [each for each in by_path.values() if each.shape == BULL]
        return super().queues(server, settings, own, stored)

    def sample(self, queue: Queue, context: SampleContext) -> Sampling:
        asked: list[Command] = [
            ("GET", key_of(queue, b"id")),
            ("EXISTS", key_of(queue, b"meta-paused")),
            ("EXISTS", key_of(queue, b"priority")),
        ]
        counted = yield from self.count(queue, context, asked)
        _, paused, prioritized = counted.more
        named = connections_of(queue, context.prefetched or {})
        workers = len(self.of_workers(named))
        # One that has not blocked since it reconnected cannot be told from a producer.
        unknown = context.prefetched is None or (named and not workers)
        earliest = yield from self.earliest(counted, bool(prioritized))
        return counted.stats(
            earliest=earliest,
            delta=delta_of(counted, context, bool(prioritized)),
            due_since=due_since(counted),
            workers=None if unknown else workers,
            paused=bool(paused),
        )

    def of_workers(self, connections: list[Connection]) -> list[Connection]:
        """Keeps the connections that block, since early releases also name a producer's."""
        return [each for each in connections if each.get(b"cmd") == b"brpoplpush"]

    def unrank(self, queue: Queue, id: bytes) -> Command:
        """Bull finds a new job's place by counting this set, whose members must stand at the head."""
        return ("ZREM", key_of(queue, b"priority"), id)

    def run_source(self, context: RunContext) -> RunSource:
        return BullRuns(context)

    def requeue(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        return self.sparing_running(intent, entries, actions.requeue(intent, entries))

    def doubt(self, body: bytes, settings: Settings, now: float) -> str | None:
        return doubt_stalled(body, now)

    def delete(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        return actions.delete(intent, entries)

    def add_job(self, client: Client, queue: Queue, job: NewJob, front: bool) -> Change:
        return actions.add(client, queue, job, front)

    def requeue_template(self, intent: Intent) -> Template | None:
        return templates.requeue(intent)

    def delete_template(self, intent: Intent) -> Template | None:
        return templates.delete(intent)

    def line(self, client: Client, queue: Queue) -> tuple[bytes, tuple[Guard, ...]]:
        return read_line(client, queue)

    def pause(self, client: Client, queue: Queue, paused: bool, seconds: float | None) -> list[Change]:
        return pausing(client, queue, paused, bool(seconds))

    def is_paused(self, client: Client, queue: Queue) -> bool:
        return bool(client.call("EXISTS", key_of(queue, b"meta-paused")))

    def mark_pause(self, client: Client, queue: Queue, timed: bool) -> str:
        return TIMED if timed else ""

    def follow_pause(self, client: Client, queue: Queue, mark: str) -> str | None:
        return follow_flag(client, key_of(queue, b"meta-paused"), mark)


def _rank(discovered: DiscoveredKey, prefixes: Sequence[bytes]) -> int:
    """Orders the ways to split a key into prefix and queue. The longest known prefix wins."""
    prefix = discovered.key.partition(b"\0")[0]
    return len(prefix) if prefix in prefixes else 0


LAYOUT = Bull()
