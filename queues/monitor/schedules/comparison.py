"""Telling from a read, and the one before it, which schedules are missed and which were removed."""

from dataclasses import replace

from queues.layouts.schedulers.base import ScheduleEntry, ScheduleState
from queues.layouts.schedulers.registry import SCHEDULERS
from queues.model.queue import State
from queues.model.sample import QueueStats, Sample
from queues.model.times import DAY
from queues.monitor.schedules.reader import ScheduleListing
from queues.monitor.schedules.schedule import Schedule, ServerSchedules

BUSY_GRACE = 900
"""Seconds for which a schedule's job may wait while its queue's workers are busy with others."""
STOPPED_KEPT = 7 * DAY
"""A stopped process's schedules are given up so long after they were missed."""
ONE_OFFS_KEPT = 120
"""The row of one-off jobs outlasts them by so many seconds, so that its alert is seen to resolve."""
_RESTING = (ScheduleState.DISABLED, ScheduleState.PAUSED)


def compare(
    listing: ScheduleListing, last: ServerSchedules | None, sample: Sample | None, now: float
) -> tuple[list[Schedule], list[Schedule]]:
    """Returns the schedules that there are, and those that have been removed."""
    before = {each.id: each for each in last.schedules} if last else {}
    stats = sample.by_id if sample else {}
    current = [
        _judged(schedule, entry, before.pop(schedule.id, None), stats.get(schedule.queue_id or ""), now)
        for schedule, entry, _ in listing.found
    ]
    running, removed = {(each.index_id, each.process) for each in current}, []
    in_doubt = listing.failed | {
        each.index_id for each in current if each.state is ScheduleState.UNREADABLE and not each.every
    }
    for old in before.values():
        absent = replace(old, absent_since=old.absent_since or now)
        has_stopped = old.process is not None and (old.index_id, old.process) not in running
        if old.index_id in listing.failed or (old.process and old.index_id in in_doubt and has_stopped):
            unread = "its scheduler's list could not be read"
            current.append(replace(old, state=ScheduleState.UNREADABLE, missed=False, refusal=unread))
        elif old.one_offs:
            if now - (old.absent_since or now) < ONE_OFFS_KEPT:
                current.append(replace(absent, state=ScheduleState.FINISHED, missed=False, next_at=None))
        elif has_stopped and now - (old.late_at or absent.absent_since or now) < STOPPED_KEPT:
            missed = old.late_at is not None and now > old.late_at
            current.append(replace(absent, missed=missed, confirmed=missed))
        elif old.index_id in listing.cut or not old.every:
            continue
        elif old.absent_since is None:
            # A scheduler may take an entry out and put it back, as rq-scheduler does at each run.
            current.append(absent)
        else:
            removed.append(old)
    return current, removed


def _judged(
    new: Schedule, entry: ScheduleEntry, old: Schedule | None, stats: QueueStats | None, now: float
) -> Schedule:
    if old and new.state is ScheduleState.UNREADABLE:
        return replace(old, state=new.state, refusal=new.refusal, next_at=None, missed=False)
    if old:
        limited = old.limited if new.limited is None else new.limited
        new = replace(new, last_at=new.last_at or old.last_at, limited=limited)
    if old and new.refusal and new.data is None:
        # Where only its job had the exact name, the alert must not get another.
        new = replace(new, name=old.name, task=old.task)
    in_workers = SCHEDULERS[new.scheduler].runs_in_workers
    state = _state(new, old, is_paused=bool(in_workers and stats and stats.paused))
    new = replace(new, state=state, excused_at=_excused_at(new, entry, old, now))
    if state is ScheduleState.ACTIVE:
        is_busy = bool(in_workers and stats and stats.workers != 0 and stats.counts.get(State.ACTIVE))
        new = _with_deadline(new, entry, BUSY_GRACE if is_busy and not (old and old.missed) else entry.grace)
    missed = state is ScheduleState.NO_NEXT_JOB or (new.late_at is not None and now > new.late_at)
    confirmed = bool(missed and old and old.missed and (old.confirmed or old.last_at == new.last_at))
    return replace(
        new, missed=missed, confirmed=confirmed, late_jobs=sum(at < now for at in entry.one_off_times)
    )


def _state(new: Schedule, old: Schedule | None, is_paused: bool) -> ScheduleState:
    if new.state is ScheduleState.ACTIVE and is_paused:
        return ScheduleState.PAUSED
    if new.state is not ScheduleState.ENDED or old is None or (new.limited is None and not old.missed):
        return new.state
    was_lost = old.state is ScheduleState.NO_NEXT_JOB
    return ScheduleState.FINISHED if new.limited and not was_lost else ScheduleState.NO_NEXT_JOB


def _excused_at(new: Schedule, entry: ScheduleEntry, old: Schedule | None, now: float) -> float | None:
    if old and (old.state in _RESTING or (old.pattern, old.every) != (new.pattern, new.every)):
        return now
    earlier = old.excused_at if old else None
    return earlier or (now if entry.next_after and entry.next_at is None else None)


def _with_deadline(new: Schedule, entry: ScheduleEntry, grace: float) -> Schedule:
    due, excused_at = new.next_at, new.excused_at or 0
    if entry.next_after and excused_at > (due or 0):
        due = entry.next_after(excused_at)
        # With no zone, that is only the latest that the run can be.
        is_exact = bool(new.zone) or due is None or due - excused_at <= 3600
        new = replace(new, next_at=due if is_exact else None)
    return replace(new, late_at=None if due is None else max(due, excused_at) + grace)
