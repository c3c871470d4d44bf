"""A schedule as qdeck shows and stores it."""

from dataclasses import dataclass
from functools import lru_cache

from queues import codec, phrases
from queues.layouts.schedulers.base import ScheduleState
from queues.layouts.schedulers.registry import SCHEDULERS
from queues.store import Store

SNAPSHOT = "schedules"
_STATES = {
    ScheduleState.DISABLED: "Disabled",
    ScheduleState.PAUSED: "Its queue is paused",
    ScheduleState.FINISHED: "Finished",
    ScheduleState.ENDED: "No next job: it has reached a limit, or its job was removed",
}
_NO_NEXT_JOB = "has no next job, and will not run until the application adds it again"


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Its texts are masked."""

    id: str
    index_id: str
    server: str
    scheduler: str
    layout: str
    name: str
    state: ScheduleState = ScheduleState.ACTIVE
    queue: str | None = None
    queue_id: str | None = None
    """None if the queue is not known, or has never been seen."""
    queue_server: str | None = None
    queue_choices: tuple[str, ...] = ()
    """The queues that it may have, if the application's routes decide."""
    every: str | None = None
    pattern: str | None = None
    zone: str | None = None
    task: str | None = None
    data: str | None = None
    last_at: float | None = None
    next_at: float | None = None
    refusal: str | None = None
    """Why it cannot be run now, or why it is unreadable."""
    late_at: float | None = None
    """When its next run counts as missed. None if that cannot be told."""
    missed: bool = False
    confirmed: bool = False
    """The read before found it missed too, so it was not caught between two of its scheduler's writes."""
    one_offs: int = 0
    late_jobs: int = 0
    is_lower_bound: bool = False
    """Its index holds more jobs than were read."""
    limited: bool | None = None
    process: str | None = None
    excused_at: float | None = None
    """When it was last disabled or paused, or got its rule. No run before that counts as missed."""
    absent_since: float | None = None

    @property
    def is_doubtful(self) -> bool:
        is_unjudged = self.state is ScheduleState.ACTIVE and self.late_at is None
        return is_unjudged or self.state in (ScheduleState.ENDED, ScheduleState.UNREADABLE)

    def trouble(self, now: float) -> str:
        """Says how it was missed, in words that follow its name."""
        if self.state is ScheduleState.NO_NEXT_JOB:
            return _NO_NEXT_JOB
        late = phrases.duration(now - (self.next_at or self.late_at or now))
        advice = SCHEDULERS[self.scheduler].advice
        if not self.one_offs:
            return f"is {late} overdue. {advice}"
        count = f"{'at least ' * self.is_lower_bound}{self.late_jobs:,} job{'s' * (self.late_jobs != 1)}"
        return f"has {count} overdue, by up to {late}. {advice}"

    def status(self, now: float) -> str:
        if self.missed:
            return f"It {self.trouble(now)}"
        if self.state is ScheduleState.UNREADABLE:
            return f"Unreadable: {self.refusal}"
        if self.state in _STATES:
            return _STATES[self.state]
        if self.absent_since:
            return f"Its scheduler no longer lists it. {SCHEDULERS[self.scheduler].advice}"
        if self.late_at is None:
            return "Its next run is not known, so a missed one would not be noticed"
        if self.one_offs:
            return f"{'At least ' * self.is_lower_bound}{self.one_offs:,} to come"
        return "Due" if self.next_at and self.next_at < now else "On time"


@dataclass(frozen=True)
class ServerSchedules:
    """One server's schedules at one instant."""

    at: float
    schedules: tuple[Schedule, ...] = ()
    notes: tuple[str, ...] = ()
    rest: float = 0
    """Seconds until the next read."""

    def is_fresh(self, now: float) -> bool:
        return now - self.at <= 2 * self.rest + 10


def stored_schedules(store: Store, server_id: str) -> ServerSchedules | None:
    snapshot = store.snapshots.get(server_id, SNAPSHOT)
    return _loaded(snapshot.body) if snapshot else None


@lru_cache(maxsize=16)
def _loaded(body: str) -> ServerSchedules:
    return codec.load(ServerSchedules, body)


def worst_first(schedule: Schedule) -> tuple[bool, bool, bool, str, str]:
    is_idle = schedule.state is not ScheduleState.ACTIVE
    return not schedule.missed, not schedule.is_doubtful, is_idle, schedule.name, schedule.id
