"""Reading one server's schedules from Redis, and finding their queues."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Problem
from queues.layouts.schedulers.base import IndexMember, ScheduleEntry, Scheduler
from queues.layouts.schedulers.registry import SCHEDULERS
from queues.layouts.schedulers.timing import Timing
from queues.messages.decode import decode
from queues.messages.render import compact, one_line
from queues.model.keys import digest, key_text
from queues.model.queue import Queue, State
from queues.monitor.schedules.schedule import Schedule

MOST_OF_AN_INDEX = 1000
MOST_OF_A_SERVER = 10_000
MOST_CHOICES = 30
LONGEST_TEXT = 160
LARGEST_PREVIEW = 8000
"""Bytes. Masking more at each read would cost too much, and a part cannot be masked safely."""


class FoundSchedule(NamedTuple):
    schedule: Schedule
    entry: ScheduleEntry
    queues: list[Queue]
    """Those that it may add its jobs to. There are several if the application's routes decide."""


@dataclass
class ScheduleListing:
    found: list[FoundSchedule] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failed: set[str] = field(default_factory=set)
    """The ids of the indexes that could not be read."""
    cut: set[str] = field(default_factory=set)
    """The ids of those that hold more than was read."""
    empty: set[bytes] = field(default_factory=set)
    members: int = 0


class ScheduleReader:
    """It serves one read."""

    def __init__(self, catalog: Catalog, client: Client, keep_jobs_named: str | None = None) -> None:
        """A job may be large, so only those of the schedules with one name are kept."""
        self._catalog, self._client, self._kept = catalog, client, keep_jobs_named
        self._listing = ScheduleListing()

    def read(self) -> ScheduleListing:
        listing, inventory = self._listing, self._catalog.inventory(self._client)
        indexes, found = inventory.assembled.schedule_indexes, dict[str, FoundSchedule]()
        most = max(2, min(MOST_OF_AN_INDEX, MOST_OF_A_SERVER // max(1, sum(map(len, indexes.values())))))
        for name, keys in indexes.items():
            scheduler = SCHEDULERS[name]
            members = list(self._members(scheduler, keys, most))
            listing.members += len(members)
            for entry in scheduler.read(self._client, members):
                if entry.queue is None or inventory.settings.wants(key_text(entry.queue)):
                    each = self._found(scheduler, entry)
                    found.setdefault(each.schedule.id, each)
        listing.found = _with_distinct_names(list(found.values()))
        return listing

    def _members(self, scheduler: Scheduler, keys: list[bytes], most: int) -> Iterator[IndexMember]:
        listing = self._listing
        replies = self._client.each([scheduler.listing(key, most) for key in keys])
        for key, reply in zip(keys, replies, strict=True):
            if isinstance(reply, Problem):
                listing.failed.add(digest(key))
                listing.notes.append(f"{self._text(key_text(key))} cannot be read. {reply}")
                continue
            members, is_whole = scheduler.members(key, reply, most)
            if not is_whole:
                listing.cut.add(digest(key))
                listing.notes.append(
                    f"Only the first {len(members):,} of {self._text(key_text(key))} are read."
                )
            elif not members:
                listing.empty.add(key)
            yield from members

    def _found(self, scheduler: Scheduler, entry: ScheduleEntry) -> FoundSchedule:
        queues, timing = self._queues_of(scheduler, entry), entry.timing or Timing("")
        queue = queues[0] if len(queues) == 1 else None
        schedule = Schedule(
            id=digest(self._client.id.encode() + entry.index + b"\0" + entry.identity),
            index_id=digest(entry.index),
            server=self._client.name,
            scheduler=scheduler.name,
            layout=queue.layout if queue else scheduler.layouts[0],
            name=self._text(entry.name) or "(unnamed)",
            state=entry.state,
            queue=queue.name if queue else self._text(key_text(entry.queue or b"")),
            queue_id=queue.id if queue else None,
            queue_server=queue.server if queue else None,
            queue_choices=() if queue else tuple(sorted({each.name for each in queues})[:MOST_CHOICES]),
            every=self._text(timing.words),
            pattern=self._text(timing.pattern),
            zone=self._text(timing.zone),
            task=self._text(entry.task),
            data=self._preview(entry.data),
            last_at=entry.last_at,
            next_at=entry.next_at,
            refusal=entry.refusal or (None if queues else "its queue has not been seen on a watched server"),
            one_offs=len(entry.one_off_times),
            is_lower_bound=digest(entry.index) in self._listing.cut,
            limited=entry.limited,
            process=None if entry.process is None else digest(entry.process.encode(errors="replace")),
        )
        is_kept = self._kept is not None and self._kept.startswith(schedule.name)
        return FoundSchedule(schedule, replace(entry, data=None, job=entry.job if is_kept else None), queues)

    def _queues_of(self, scheduler: Scheduler, entry: ScheduleEntry) -> list[Queue]:
        if entry.prefix is not None:
            path = entry.prefix + (entry.queue or b"")
            found = (self._by_path.get((layout, path)) for layout in scheduler.layouts)
            return [queue for queue in found if queue and entry.queue]
        if entry.timing is None:
            return []
        queues = [queue for layout in scheduler.layouts for queue in self._by_layout.get(layout, ())]
        queues = [queue for queue in queues if entry.queue in (None, queue.stem)]
        return [queue for queue in queues if queue.server == self._client.name] or queues

    @cached_property
    def _by_path(self) -> dict[tuple[str, bytes], Queue]:
        return {(each.layout, each.prefix + each.stem): each for each in self._catalog.queues(self._client)}

    @cached_property
    def _by_layout(self) -> dict[str, list[Queue]]:
        """Has the queues of this database, and of the other watched databases of the same Redis."""
        catalog, found = self._catalog, dict[str, list[Queue]]()
        for server in catalog.settings.servers:
            if server.name == self._client.name or self._client.other_database(server) is not None:
                for queue in catalog.queues(catalog.clients[server.name]):
                    if State.WAITING in queue.bins:
                        found.setdefault(queue.layout, []).append(queue)
        return found

    def _text(self, text: str | None) -> str | None:
        if not text:
            return None
        whole = text[:LARGEST_PREVIEW].encode(errors="backslashreplace").decode()
        return one_line(self._catalog.mask.keys_in(whole), LONGEST_TEXT)

    def _preview(self, data: bytes | None) -> str | None:
        if data is None or len(data) > LARGEST_PREVIEW:
            return f"({len(data):,} bytes)" if data else None
        masked = self._catalog.mask.apply(decode(data))
        text = compact(masked.value, LARGEST_PREVIEW) if masked.structured else masked.text or ""
        return one_line(text.encode(errors="backslashreplace").decode(), 2 * LONGEST_TEXT)


def _with_distinct_names(found: list[FoundSchedule]) -> list[FoundSchedule]:
    """Namesakes on one queue get an ending, since nothing else in a request could tell them apart."""

    def place(schedule: Schedule) -> tuple[str, str | None, str]:
        return schedule.layout, schedule.queue, schedule.name

    counts = Counter(place(each.schedule) for each in found)
    return [
        each._replace(schedule=replace(each.schedule, name=f"{each.schedule.name} #{each.schedule.id[:6]}"))
        if counts[place(each.schedule)] > 1
        else each
        for each in found
    ]
