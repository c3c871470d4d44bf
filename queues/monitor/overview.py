"""The latest sample of every server, and each queue's health. It costs Redis nothing."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from queues.config.values import matches
from queues.model.health import Health, Level
from queues.model.queue import State
from queues.model.sample import FiringAlert, QueueStats, Sample
from queues.monitor.health import health
from queues.store.alerts import unqueued_layout

SHOWN_STATES = (State.WAITING, State.DELAYED, State.ACTIVE, State.DEAD)


@dataclass(frozen=True, slots=True)
class Row:
    """A queue, or a family whose stats are the totals of its members."""

    stats: QueueStats
    health: Health
    members: tuple["Row", ...] = ()
    """Worst first."""


def worst_first(row: Row) -> tuple[tuple[int, ...], str]:
    return row.health.order, row.stats.name


@dataclass(frozen=True)
class Overview:
    samples: dict[str, Sample]
    """By server name. A sample that is too old to trust has an error that says so."""
    poll: float = 2
    ranked: dict[str, tuple[Sample, list[Row]]] = field(default_factory=dict, compare=False, repr=False)
    """Each server's rows, and the sample that they are of. Overviews that share it rank a sample once."""
    tables: dict[str, Any] = field(default_factory=dict, init=False, compare=False, repr=False)
    """A cache of the tables that have been built from it, by their views."""

    @property
    def sampled_at(self) -> float | None:
        return min((sample.good_at for sample in self.samples.values() if sample.good_at), default=None)

    @property
    def scanned(self) -> float | None:
        """How far the slowest first pass of discovery has got. None once all have ended."""
        shares = (sample.scanned for sample in self.samples.values() if not sample.error)
        return min((share for share in shares if share is not None), default=None)

    @property
    def queue_stats(self) -> list[QueueStats]:
        return [stats for sample in self.samples.values() for stats in sample.queue_stats]

    @cached_property
    def rows(self) -> list[Row]:
        """Every queue, worst first."""
        servers = [self._rows_of(name) for name in self.samples]
        return servers[0] if len(servers) == 1 else sorted(chain(*servers), key=worst_first)

    def select(self, pattern: str | None = None, level: Level | None = None) -> list[Row]:
        """The queues of a level whose name or family a glob matches."""
        rows = [row for row in self.rows if row.health.level is level] if level else self.rows
        if pattern is None:
            return rows
        return [row for row in rows if is_named(row.stats.name, row.stats.family, pattern)]

    def health(self, stats: QueueStats) -> Health:
        return health(stats, self.samples[stats.server], self.poll)

    @cached_property
    def firing(self) -> int:
        """The number of firing alerts. A family has one for each rule, however many members break it."""
        alerts = set()
        for name, sample in self.samples.items():
            for id, rules in sample.firing_alerts.items():
                stats = sample.by_id.get(id)
                subject = (stats and stats.family) or id
                alerts |= {(name, subject, rule) for rule in rules}
        return len(alerts)

    @property
    def unqueued_alerts(self) -> list[FiringAlert]:
        """The alerts on job types, schedules and workers whose queue is not known, which no row shows."""
        by_id = (each for sample in self.samples.values() for each in sample.firing_alerts.items())
        return [alert for id, alerts in by_id if unqueued_layout(id) for alert in alerts.values()]

    @property
    def troubled(self) -> bool:
        return bool(self.firing or any(sample.error for sample in self.samples.values()))

    def _rows_of(self, server: str) -> list[Row]:
        sample, known = self.samples[server], self.ranked.get(server)
        if known is None or known[0] is not sample:
            rows = (Row(each, health(each, sample, self.poll)) for each in sample.queue_stats)
            known = self.ranked[server] = (sample, sorted(rows, key=worst_first))
        return known[1]


def is_named(name: str, family: str | None, pattern: str) -> bool:
    return pattern == family or matches([name], [pattern])
