"""The figures that conditions are judged on. They come from a sample or, for a preview, from history."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from queues.model.measures import MEASURES, Point
from queues.model.queue import State
from queues.model.sample import ChangeKind, DeathPace, QueueStats, TypeChange
from queues.monitor.minima import Minima
from queues.monitor.runs.latest import LatestRuns


@dataclass(frozen=True, slots=True)
class TypeFacts:
    """What is known of one job type."""

    name: str = ""
    is_known: bool = False
    """Whether runs are being recorded."""
    is_compared: bool = False
    """Whether its latest runs have been compared with its past."""
    is_idle: bool = False
    """Whether it has not run for a day."""
    changes: Mapping[ChangeKind, TypeChange] = field(default_factory=dict)
    latest: LatestRuns | None = None


_NO_RUNS = TypeFacts()


@dataclass(slots=True, kw_only=True)
class Facts:
    """A figure that is None is unknown. A condition that needs no special rule can use `measure`."""

    source: QueueStats | Point | None = None
    minima: Callable[[float], Minima]
    """It returns the backlog's minima for a window of so many seconds."""
    backlog: int | None = None
    backlog_is_lower_bound: bool = False
    dead: int | None = None
    new_dead: int = 0
    oldest: float | None = None
    stalled: float | None = None
    held: float | None = None
    overdue_for: float | None = None
    stranded: int | None = None
    """Active messages whose worker has gone. History does not keep it."""
    rate: float | None = None
    """The backlog's change in a minute, of late."""
    leaving: bool = False
    """Messages leave, so something consumes them, whatever the framework records."""
    traffic: float | None = None
    """Messages in plus out, in a minute."""
    capped: bool = False
    pace: DeathPace | None = None
    runs: TypeFacts = _NO_RUNS
    """For a rule on job types, those of the type that is being judged."""

    def measure(self, name: str) -> float | None:
        """Returns one of `MEASURES`. In a preview, one that history does not keep is unknown."""
        if isinstance(self.source, QueueStats):
            return MEASURES[name].read(self.source)
        return getattr(self.source, MEASURES[name].name, None)

    @classmethod
    def of(cls, stats: QueueStats, minima: Callable[[float], Minima]) -> "Facts":
        counts, trend = stats.counts, stats.trend
        dead = counts.get(State.DEAD, None if stats.error else 0)
        new_dead = stats.deaths.new if stats.deaths else 0
        pace = stats.deaths.pace if stats.deaths else None
        stranded = None if stats.error else stats.stranded
        if trend is None:
            return cls(
                source=stats, minima=minima, dead=dead, new_dead=new_dead, pace=pace, stranded=stranded
            )
        flow = trend.flow
        overdue = counts.get(State.DELAYED) if stats.overdue is None else stats.overdue
        return cls(
            source=stats,
            minima=minima,
            backlog=trend.backlog,
            backlog_is_lower_bound=stats.backlog_is_lower_bound,
            dead=dead,
            new_dead=new_dead,
            oldest=_age(trend.oldest, trend.backlog),
            stalled=trend.stalled,
            held=_age(trend.held, counts.get(State.ACTIVE)),
            overdue_for=_age(trend.overdue_for, overdue),
            stranded=stranded,
            rate=trend.rate if flow else None,
            leaving=bool(flow and flow.outflow),
            traffic=flow.inflow + flow.outflow if flow and not flow.lower_bound else None,
            capped=trend.capped,
            pace=pace,
        )

    @classmethod
    def of_point(cls, point: Point, minima: Callable[[float], Minima]) -> "Facts":
        if point.backlog is None:
            return cls(source=point, minima=minima, dead=point.dead)
        traffic = None
        if point.inflow is not None and point.outflow is not None and not point.flow_bound:
            traffic = point.inflow + point.outflow
        # Only a stream has a backlog and active messages with no count of waiting or delayed ones.
        uncounted = point.waiting is None and point.delayed is None and point.active is not None
        return cls(
            source=point,
            minima=minima,
            backlog=point.backlog,
            backlog_is_lower_bound=uncounted,
            dead=point.dead or 0,
            oldest=_age(point.oldest, point.backlog),
            stalled=point.stalled,
            held=_age(point.held, point.active),
            overdue_for=_age(point.overdue_for, point.delayed),
            leaving=bool(point.outflow),
            traffic=traffic,
        )


def _age(seconds: float | None, messages: int | None) -> float | None:
    """Where there is no message, an unknown age counts as 0."""
    return 0 if seconds is None and not messages else seconds
