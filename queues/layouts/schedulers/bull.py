"""BullMQ's job schedulers, and the repeatable jobs of Bull and of BullMQ before version 6.

The sorted set QUEUE:repeat scores each series by the time of its next job, whose id ends in that time.
The worker that takes the job adds the one after it, so a series whose job is removed never runs again.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from functools import cached_property
from typing import Any

from queues.broker.client import Client
from queues.layouts.new_jobs import NewJob
from queues.layouts.schedulers.base import (
    BAD_ENTRY,
    HASHES_AT_ONCE,
    IndexMember,
    ScheduleEntry,
    Scheduler,
    ScheduleState,
    StoredHash,
    read_hashes,
    unreadable,
)
from queues.layouts.schedulers.timing import Timing, by_interval, by_pattern, cron_of, zone_named
from queues.layouts.shared.documents import fields_of, parsed
from queues.model.keys import key_text

_ENDING = b"repeat"
_RULE_FIELDS = ("name", "pattern", "every", "tz", "endDate", "limit", "ic")
_JOB_FIELDS = ("name", "timestamp", "delay", "processedOn", "opts")
_SPELLED_OUT = (
    re.compile(rb"(?P<head>.*:.*):(?P<endDate>\d*):(?P<tz>[^:]*):(?P<pattern>[^:]*[ @][^:]*)"),
    re.compile(rb"(?P<head>.*:.*):(?P<endDate>\d*):(?P<tz>(?:[^:\d][^:]*)?):(?P<every>\d+)"),
    re.compile(rb"(?P<head>.*:.*):(?P<endDate>\d*):(?P<every>\d+)"),
)
"""An older member holds the rule itself, after a head of NAME:JOB_ID. The last form is Bull's."""
_LONGEST_MEMBER = 500
_MOST_COLONS = 6
_DIGEST = re.compile(rb"[0-9a-f]{32}|[0-9a-f]{64}")


@dataclass
class _Series:
    member: IndexMember
    stored: StoredHash
    job: StoredHash = field(default_factory=lambda: StoredHash({}))
    is_delayed: bool = False
    has_moved_on: bool = False
    """A worker has added the next job since the index was read."""

    @property
    def base(self) -> bytes:
        return self.member.index_key.removesuffix(_ENDING)

    @property
    def is_scheduler(self) -> bool:
        return "ic" in self.stored.fields

    @cached_property
    def spelled_out(self) -> dict[str, bytes]:
        return {} if self.is_scheduler else next(iter(_readings(self.member.value)), {})

    @property
    def rule(self) -> dict[str, bytes]:
        return self.spelled_out | self.stored.fields

    @property
    def repeat(self) -> dict[str, Any]:
        return fields_of(fields_of(parsed(self.job.fields.get("opts", b""))).get("repeat"))

    def job_ids(self) -> list[bytes]:
        """Returns the ids that its next job may have. A head does not show where a name with colons ends."""
        value = self.member.value
        heads = [each["head"] for each in _readings(value)] if self.spelled_out else []
        middles = [value] if self.stored.fields or not heads else []
        for head in heads:
            for colon in list(re.finditer(b":", head))[-_MOST_COLONS:]:
                name, job_id = head[: colon.start()], head[colon.end() :]
                middles += [_md5(name + each + _md5(value)) for each in (job_id + b":", job_id, b"")]
        return [b"repeat:%s:%.0f" % (each, self.member.score) for each in dict.fromkeys(middles)]


class BullSchedules(Scheduler):
    name = "repeat"
    layouts = ("bullmq", "bull")
    runs_in_workers = True
    advice = "Is a worker taking jobs?"

    def may_be_index(self, key: bytes) -> bool:
        return key.endswith(b":" + _ENDING)

    def proven(self, client: Client, keys: Sequence[bytes]) -> list[bytes]:
        """Each job raises its queue's counter."""
        sizes = client.each([("ZCARD", key) for key in keys])
        counters = client.each([("GETRANGE", key.removesuffix(_ENDING) + b"id", 0, 20) for key in keys])
        return [
            key
            for key, size, counter in zip(keys, sizes, counters, strict=True)
            if isinstance(size, int) and isinstance(counter, bytes) and counter.isdigit()
        ]

    def read(self, client: Client, members: Sequence[IndexMember]) -> Iterator[ScheduleEntry]:
        for start in range(0, len(members), HASHES_AT_ONCE):
            for series in _read_series(client, members[start : start + HASHES_AT_ONCE]):
                try:
                    yield _entry(series, client.clock.now())
                except BAD_ENTRY as error:
                    yield unreadable(series.member, error)


def _read_series(client: Client, members: Sequence[IndexMember]) -> list[_Series]:
    keys = [each.index_key + b":" + each.value for each in members]
    hashes = read_hashes(client, keys, _RULE_FIELDS, ("data", "opts"))
    found = [_Series(*each) for each in zip(members, hashes, strict=True)]
    ids = [(series, id) for series in found for id in series.job_ids()]
    scores = client.each([("ZSCORE", series.base + b"delayed", id) for series, id in ids])
    for (series, _), score in zip(ids, scores, strict=True):
        series.is_delayed |= score is not None
    ids = [each for each, score in zip(ids, scores, strict=True) if score or not each[0].is_delayed]
    jobs = read_hashes(client, [series.base + id for series, id in ids], _JOB_FIELDS, ("data",))
    for (series, _), job in zip(ids, jobs, strict=True):
        if job.fields or job.problem:
            series.job = job
    doubtful = [series for series in found if not series.is_delayed]
    scores = client.each([("ZSCORE", each.member.index_key, each.member.value) for each in doubtful])
    for series, score in zip(doubtful, scores, strict=True):
        series.has_moved_on = not isinstance(score, bytes) or float(score) != series.member.score
    return found


def _entry(series: _Series, now: float) -> ScheduleEntry:
    for stored in (series.stored, series.job):
        if stored.problem:
            stored.whole()
    rule, job, member = series.rule, series.job.fields, series.member
    task = key_text(rule.get("name") or job.get("name") or rule["head"].rstrip(b":"))
    is_named = not (series.spelled_out or _DIGEST.fullmatch(member.value))
    state, due = _state(series, now), _due(series)
    last_at = int(job["timestamp"]) / 1000 if series.repeat.get("count", 1) > 1 else None
    if "processedOn" in job:
        last_at = int(job["processedOn"]) / 1000
    template = series.stored if series.is_scheduler else series.job
    data = None if template.too_large or not template.fields else template.fields.get("data", b"{}")
    options = fields_of(parsed(template.fields.get("opts", b"")))
    lost = "its data is too large to read" if template.too_large else "its data went with its last job"
    prefix, colon, stem = series.base.removesuffix(b":").rpartition(b":")
    return ScheduleEntry(
        index=member.index_key,
        identity=member.value,
        name=key_text(member.value) if is_named or series.is_scheduler else task,
        state=state,
        queue=stem,
        prefix=prefix + colon,
        timing=_timing(rule),
        last_at=last_at,
        next_at=due if state is ScheduleState.ACTIVE else None,
        limited=_limit(series) is not None if job or series.is_scheduler else None,
        task=task,
        data=data,
        job=None if data is None else NewJob(task, data, options),
        refusal=lost if data is None else None,
    )


def _timing(rule: dict[str, bytes]) -> Timing:
    if "pattern" not in rule:
        return by_interval(float(rule["every"]) / 1000)
    pattern = key_text(rule["pattern"])
    return by_pattern(pattern, cron_of(pattern), key_text(rule.get("tz", b"")) or None)


def _due(series: _Series) -> float:
    """A repeatable job that began `immediately` runs at an offset from the time in its index."""
    offset = 0 if series.is_scheduler else series.repeat.get("offset") or 0
    return (series.member.score + max(0, float(offset))) / 1000


def _limit(series: _Series) -> int | None:
    limit = series.rule.get("limit", series.repeat.get("limit"))
    return None if limit is None else int(limit)


def _state(series: _Series, now: float) -> ScheduleState:
    job, is_due = series.job.fields, _due(series) <= now
    was_taken = "processedOn" in job
    # A job that is promoted, by hand or as it falls due, gets a delay of 0.
    is_waiting = bool(job) and (is_due or job.get("delay", b"0") == b"0")
    if series.has_moved_on or (job and not was_taken and (series.is_delayed or is_waiting)):
        return ScheduleState.ACTIVE
    if (was_taken or is_due) and _was_the_last(series, now):
        return ScheduleState.FINISHED
    if is_due and not job and not series.is_scheduler:
        return ScheduleState.ENDED
    return ScheduleState.NO_NEXT_JOB


def _was_the_last(series: _Series, now: float) -> bool:
    rule, limit = series.rule, _limit(series)
    if limit is not None and int(series.repeat.get("count") or rule.get("ic", 0)) >= limit:
        return True
    if "endDate" not in rule:
        return False
    end, due, timing = float(rule["endDate"]) / 1000, _due(series), _timing(rule)
    cron, zone = cron_of(timing.pattern or ""), zone_named(timing.zone)
    if cron is None:
        return now > end or due + float(rule.get("every", 0)) / 1000 > end
    following = cron.after(due, zone or UTC)
    if following and not zone and not cron.matches(due, UTC):
        # The application is in another zone, so its next run may be as late as the one after this.
        following = cron.after(following, UTC)
    return now > end or following is None or following > end


def _readings(member: bytes) -> list[dict[str, bytes]]:
    """Returns the parts of an older member. A name with colons can make it fit two forms."""
    matches = (form.fullmatch(member) for form in _SPELLED_OUT if len(member) <= _LONGEST_MEMBER)
    return [{name: value for name, value in each.groupdict().items() if value} for each in matches if each]


def _md5(text: bytes) -> bytes:
    return hashlib.md5(text, usedforsecurity=False).hexdigest().encode()
