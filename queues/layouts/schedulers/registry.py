"""Every scheduler, and how their indexes are found among a server's keys."""

from collections.abc import Callable, Container, Iterable, Sequence

from queues.broker.client import Client
from queues.layouts import layout_of
from queues.layouts.new_jobs import AddsJobs
from queues.layouts.schedulers.base import Scheduler
from queues.layouts.schedulers.bull import BullSchedules
from queues.layouts.schedulers.redbeat import RedBeat
from queues.layouts.schedulers.rq_cron import RQCron
from queues.layouts.schedulers.rq_scheduler import CopiesRQJobs, RQScheduler
from queues.layouts.schedulers.sidekiq_cron import SidekiqCron
from queues.model.queue import DiscoveredKey, Queue

SCHEDULES = "schedules"
"""In place of a layout, in the discovered key of an index. Its shape is the scheduler's name."""
SCHEDULERS: dict[str, Scheduler] = {
    each.name: each for each in (BullSchedules(), RedBeat(), SidekiqCron(), RQCron(), RQScheduler())
}

_ENDINGS = (b":repeat", b":schedule", b":cron_schedulers", b":scheduled_jobs")
_ASK_AGAIN = 600
"""Seconds for which a key that only has an index's name is left alone."""
_MOST_REJECTED = 2000
"""An application may have very many such keys. Beyond these, only the usual names are asked about."""
_USUAL = (b"bull", b"beat", b"::schedule", b"rq:", b"cron_")


class IndexFinder:
    """Goes by the keys that discovery scans anyway, so a server with no schedules costs no command."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._rejected: set[bytes] = set()
        self._rejected_since = client.clock.monotonic()

    def among(self, keys: Sequence[bytes], known: Container[DiscoveredKey]) -> list[DiscoveredKey]:
        if self._client.clock.monotonic() - self._rejected_since > _ASK_AGAIN:
            self._rejected, self._rejected_since = set(), self._client.clock.monotonic()
        keys = [key for key in keys if key.endswith(_ENDINGS) or b"cron_jobs" in key]
        found = []
        for name, scheduler in SCHEDULERS.items() if keys else ():
            named = [DiscoveredKey(SCHEDULES, key, name) for key in keys if scheduler.may_be_index(key)]
            asked = [each.key for each in named if each not in known and self._is_worth_asking(each.key)]
            proven = set(scheduler.proven(self._client, asked))
            if len(self._rejected) < _MOST_REJECTED:
                self._rejected.update(key for key in asked if key not in proven)
            found += [each for each in named if each in known or each.key in proven]
        return found

    def _is_worth_asking(self, key: bytes) -> bool:
        has_room = len(self._rejected) < _MOST_REJECTED
        return key not in self._rejected and (has_room or any(word in key for word in _USUAL))


def indexes_among(discovered_keys: Iterable[DiscoveredKey]) -> dict[str, list[bytes]]:
    """Returns the indexes by their scheduler's name."""
    indexes: dict[str, list[bytes]] = {}
    for each in discovered_keys:
        if each.layout == SCHEDULES and each.shape in SCHEDULERS:
            indexes.setdefault(each.shape, []).append(each.key)
    return indexes


def owned_keys(indexes: dict[str, list[bytes]]) -> list[Callable[[bytes], bool]]:
    return [SCHEDULERS[name].owned_keys(keys) for name, keys in indexes.items()]


def job_writer(queue: Queue) -> AddsJobs | None:
    """Returns what writes a NewJob to a queue. RQ's can only be the copy of a scheduled job."""
    layout = layout_of(queue)
    if isinstance(layout, AddsJobs):
        return layout
    return CopiesRQJobs() if queue.layout in RQScheduler.layouts else None
