"""Bull's runs, from its completed and failed jobs. Each is scored by when it ended, on its worker's clock."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from queues.broker.client import Client
from queues.errors import Refused, Unreachable
from queues.layouts.bullmq.job_records import JobRecord, read_records
from queues.layouts.bullmq.keys import key_of, number
from queues.layouts.runs import RunContext, RunSource
from queues.model.change import Command
from queues.model.queue import Queue
from queues.model.run import Run, RunBatch, RunCount, RunCoverage, RunFigures, RunGap, RunOutcome

PAGE, MOST_LATE, SETS_AT_ONCE, IDS_AT_ONCE = 500, 5000, 20, 200
LATE = 30_000
"""Milliseconds. A job is still found if its worker's clock is so far behind that of another."""
UNNAMED = b"__default__"
_SETS = {b"completed": RunOutcome.SUCCEEDED, b"failed": RunOutcome.FAILED}
_NUMBERED = re.compile(r"[0-9]{1,15}")
_UNFINISHED = (b"wait", b"paused", b"active", b"delayed")

_COVERED = RunCoverage(note="Bull records a job only when it has ended, so its retries are counted then.")
_REMOVED = RunCoverage(
    note="Bull keeps no record of a job that is removed as it ends, so runs are missing. "
    "Give removeOnComplete and removeOnFail an age or a count, such as 1000."
)

Member = tuple[bytes, int]


@dataclass
class _EndedSet:
    key: bytes
    outcome: RunOutcome
    high: int
    """The highest score that has been counted."""
    seen: set[Member] | None = None
    """The counted members within LATE of that. A new source has yet to read them."""


@dataclass
class _FollowedQueue:
    queue: Queue
    sets: list[_EndedSet]
    last_id: bytes | None = None
    read_at: float = 0
    removes: bool = False
    """Whether its latest jobs were seen to leave no record."""
    highest_ended: int | None = None
    """The highest id of a job that has ended."""
    has_custom_ids: bool = False


class BullRuns(RunSource):
    def __init__(self, context: RunContext) -> None:
        self._client, self._cursors, self._through = context.client, context.cursors, context.through
        self._with_data = context.settings.keep_runs > 0
        self._followed: dict[str, _FollowedQueue] = {}

    def read(self, queues: Sequence[Queue], now: float) -> RunBatch:
        batch = RunBatch(coverage=(coverage := dict[str, RunCoverage]()))
        followed = sorted(map(self._follow, queues), key=lambda each: each.read_at)
        commands = [command for each in followed for command in _first_look(each, now)]
        replies, room = iter(self._client.each(commands)), SETS_AT_ONCE * PAGE
        for each in followed:
            last_id, pages = next(replies), [next(replies) for _ in each.sets]
            if len(batch.runs) >= room:
                batch.more = True
                break
            try:
                self._read_queue(each, last_id, pages, batch, now)
                coverage[each.queue.id] = _REMOVED if each.removes else _COVERED
            except Unreachable:
                continue
            except Refused as refusal:
                coverage[each.queue.id] = RunCoverage(
                    counts=False, note=f"Its jobs cannot be read. {refusal}"
                )
        return batch

    def _follow(self, queue: Queue) -> _FollowedQueue:
        if queue.id not in self._followed:
            sets = [
                _EndedSet(key_of(queue, name), outcome, int(self._cursors.get(f"{queue.id} {outcome}", 0)))
                for name, outcome in _SETS.items()
            ]
            self._followed[queue.id] = _FollowedQueue(queue, sets, read_at=self._through or 0)
        return self._followed[queue.id]

    def _read_queue(
        self, followed: _FollowedQueue, last_id: Any, pages: list[Any], batch: RunBatch, now: float
    ) -> None:
        for reply in (last_id, *pages):
            if isinstance(reply, Exception):
                raise reply
        before, gaps = len(batch.runs), len(batch.gaps)
        for ended, page in zip(followed.sets, pages, strict=True):
            self._read_set(followed, ended, _members(page), batch, now)
        ended_some = len(batch.runs) > before
        added_some = last_id is not None and followed.last_id not in (None, last_id)
        if ended_some:
            some_are_gone = self._passed_over_some(followed, batch.runs[before:])
            # A gap by now comes from a limit on the age or the number of ended jobs, which explains that.
            followed.removes |= some_are_gone and len(batch.gaps) == gaps
        elif added_some:
            followed.removes = self._leaves_no_record(followed, last_id) or followed.removes
        if followed.removes and (added_some or ended_some) and len(batch.gaps) == gaps:
            batch.gaps.append(RunGap(followed.queue.id, followed.read_at, now))
        followed.last_id, followed.read_at = last_id or b"0", now

    def _read_set(
        self, followed: _FollowedQueue, ended: _EndedSet, page: list[Member], batch: RunBatch, now: float
    ) -> None:
        client, queue = self._client, followed.queue
        if ended.seen is None:
            ended.seen = set(_window(client, ended)) if ended.high else set()
        new = [each for each in dict.fromkeys(_late(client, ended, now) + page) if each not in ended.seen]
        if not new:
            return
        failed = ended.outcome is RunOutcome.FAILED
        large = ("data", "failedReason" if failed else "returnvalue") if self._with_data else ()
        ids = [id for id, _ in new]
        records = read_records(client, queue, dict.fromkeys(ids, large), set(ids) if failed else ())
        for id, score in new:
            _add_run(batch, queue, id, score / 1000, ended.outcome, records.get(id))
        options = [record.options for record in records.values()]
        if options:
            followed.removes = any(
                each.get(name) is True for each in options for name in ("removeOnComplete", "removeOnFail")
            )
        if len(records) < len(new) or _may_be_cut(ended, page, options, now - followed.read_at):
            first = new[0][1] / 1000
            batch.gaps.append(RunGap(queue.id, min(followed.read_at, first), first))
        ended.high = max(ended.high, *(score for _, score in new))
        ended.seen = {each for each in (*ended.seen, *new) if each[1] >= ended.high - LATE}
        batch.cursors[f"{queue.id} {ended.outcome}"] = str(ended.high)
        batch.more |= len(page) >= PAGE

    def _passed_over_some(self, followed: _FollowedQueue, runs: list[Run]) -> bool:
        """Tells whether jobs between those that have ended are gone. A custom id uses up a number too."""
        followed.has_custom_ids |= not all(_NUMBERED.fullmatch(run.id) for run in runs)
        if followed.has_custom_ids:
            return False
        before, highest = followed.highest_ended, max(int(run.id) for run in runs)
        followed.highest_ended = max(highest, before or 0)
        ids = range((before or highest) + 1, highest)[-IDS_AT_ONCE:]
        if not ids:
            return False
        (found,) = self._client.each([("EXISTS", *(key_of(followed.queue, b"%d" % id) for id in ids))])
        return isinstance(found, int) and found < len(ids)

    def _leaves_no_record(self, followed: _FollowedQueue, last_id: bytes) -> bool:
        """Jobs were added and none has ended. Either they are unfinished, or they were removed."""
        queue = followed.queue
        unfinished, *later = self._client.all(
            [
                ("EXISTS", *(key_of(queue, name) for name in _UNFINISHED)),
                *(("ZCOUNT", each.key, f"({each.high}", "+inf") for each in followed.sets),
            ]
        )
        newest = read_records(self._client, queue, {last_id: ()}).get(last_id)
        return newest.options.get("removeOnComplete") is True if newest else not (unfinished or any(later))


def _first_look(followed: _FollowedQueue, now: float) -> list[Command]:
    """A job that is dated ahead is left until its time, so that the cursor never passes the present."""
    pages: list[Command] = [
        ("ZRANGE", each.key, each.high, int(now * 1000), "BYSCORE", "LIMIT", 0, PAGE, "WITHSCORES")
        for each in followed.sets
    ]
    return [("GET", key_of(followed.queue, b"id")), *pages]


def _members(reply: list[bytes]) -> list[Member]:
    return [(id, int(float(score))) for id, score in zip(reply[::2], reply[1::2], strict=True)]


def _window(client: Client, ended: _EndedSet) -> list[Member]:
    bounds = (ended.high, ended.high - LATE, "BYSCORE", "REV")
    return _members(client.call("ZRANGE", ended.key, *bounds, "LIMIT", 0, MOST_LATE, "WITHSCORES"))


def _late(client: Client, ended: _EndedSet, now: float) -> list[Member]:
    """Returns the members behind the cursor, if there are more than have been counted."""
    if not ended.high or now * 1000 - ended.high > 2 * LATE:
        return []
    count = client.call("ZCOUNT", ended.key, ended.high - LATE, ended.high)
    return _window(client, ended)[::-1] if count > len(ended.seen or ()) else []


def _may_be_cut(ended: _EndedSet, page: list[Member], options: list[dict[str, Any]], unread: float) -> bool:
    """Tells whether a job's limit on the age or the number of ended jobs may have removed some unread."""
    if page and page[0][1] <= ended.high:
        return False
    name = "removeOnFail" if ended.outcome is RunOutcome.FAILED else "removeOnComplete"
    for limit in (each.get(name) for each in options):
        count, age = (limit.get("count"), limit.get("age")) if isinstance(limit, dict) else (limit, None)
        if type(count) is int and count > 0 and (count <= len(page) or len(page) >= PAGE):
            return True
        if type(age) is int and age < unread:
            return True
    return False


def _add_run(
    batch: RunBatch, queue: Queue, id: bytes, at: float, outcome: RunOutcome, record: JobRecord | None
) -> None:
    job_id = id.decode(errors="backslashreplace")
    if record is None:
        batch.runs.append(Run(queue.id, "", job_id, outcome, at))
        return
    failed, started_at, name = (
        outcome is RunOutcome.FAILED,
        record.seconds("processedOn"),
        record.small["name"] or UNNAMED,
    )
    # Bull counts the failed attempts, and goes on counting after a person has retried the job.
    retries = max(0, (number(record.small["attemptsMade"]) or 0) - failed)
    by_hand, due_at = record.small["retriedOn"] is not None, record.first_due_at
    type = name.decode(errors="replace")
    batch.runs.append(
        Run(
            queue.id,
            type,
            job_id,
            outcome,
            at,
            at - started_at if started_at else None,
            started_at - due_at if started_at and due_at and not (retries or by_hand) else None,
            error=record.large.get("failedReason", b"").decode(errors="replace") or None,
            data=record.value("data"),
            result=record.value("returnvalue"),
        )
    )
    if retries and not by_hand:
        batch.counts.append(RunCount(queue.id, type, at, RunFigures(retried=min(retries, 10_000))))
