"""rq-scheduler, whose one sorted set has the ids of recurring jobs and of those that run once.

A recurring job has its rule in its `meta`, which is read as opcodes and never unpickled.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts.new_jobs import AddsJobs, NewJob
from queues.layouts.rq.keys import key_of
from queues.layouts.schedulers.base import (
    BAD_ENTRY,
    IndexMember,
    ScheduleEntry,
    Scheduler,
    first_members,
    having_a_field,
    read_hashes,
    unreadable,
)
from queues.layouts.schedulers.timing import Timing, by_interval, by_pattern, cron_of
from queues.layouts.shared.documents import fields_of, parsed
from queues.layouts.shared.enqueue import push
from queues.layouts.shared.refusals import MISSING, OWN_FORMAT
from queues.messages.fields import moment
from queues.messages.pickles import NotAPickle, TooLarge, is_pickle, read_pickle
from queues.model.change import Change, Command, Guard
from queues.model.keys import key_bytes, key_text
from queues.model.message import Entry
from queues.model.queue import Bin, Queue, State

_INDEX = b"rq:scheduler:scheduled_jobs"
_PREFIX = b"rq"
_JOB = b"rq:job:"
_RANDOM_ID = re.compile(rb"[0-9a-f-]{32,36}")
_GRACE = 150
"""Seconds. It looks once a minute, and skips a look while another process has the lock."""
_LARGEST_CALL = 1_000_000
_COPIED = (
    *("origin", "description", "meta", "timeout", "ttl", "result_ttl", "failure_ttl"),
    *(f"{end}_callback_{part}" for end in ("success", "failure", "stopped") for part in ("name", "timeout")),
)


class RQScheduler(Scheduler):
    name = "rq-scheduler"
    layouts = ("rq",)
    advice = "Is rqscheduler running?"

    def may_be_index(self, key: bytes) -> bool:
        return key == _INDEX

    def proven(self, client: Client, keys: Sequence[bytes]) -> list[bytes]:
        jobs = [(key, _JOB + id) for key, id in first_members(client, keys, 20)]
        return having_a_field(client, jobs, "origin")

    def read(self, client: Client, members: Sequence[IndexMember]) -> Iterator[ScheduleEntry]:
        keys = [_JOB + each.value for each in members]
        hashes = read_hashes(client, keys, ("origin", "description", "enqueued_at"), ("meta",))
        one_offs: dict[bytes | None, list[float]] = {}
        for member, stored in zip(members, hashes, strict=True):
            try:
                meta = _meta(stored.whole().get("meta", b""))
                if meta.get("interval") or meta.get("cron_string"):
                    yield _recurring(member, stored.fields, meta)
                    continue
            except (*BAD_ENTRY, NotAPickle, TooLarge) as error:
                yield unreadable(member, error)
            # What cannot be read is counted too, so that it is never late unnoticed.
            one_offs.setdefault(stored.fields.get("origin"), []).append(min(max(member.score, 1), 1e11))
        for queue, times in one_offs.items():
            yield ScheduleEntry(
                index=_INDEX,
                identity=b"\0" + (queue or b""),
                name="One-off jobs",
                queue=queue,
                prefix=_PREFIX,
                timing=Timing("Each once, at its own time"),
                next_at=times[0],
                grace=_GRACE,
                one_off_times=tuple(times),
                refusal="each of these jobs runs only once",
            )


def _meta(stored: bytes) -> dict[str, Any]:
    return fields_of(read_pickle(stored) if stored and is_pickle(stored) else parsed(stored))


def _recurring(member: IndexMember, fields: dict[str, bytes], meta: dict[str, Any]) -> ScheduleEntry:
    if meta.get("interval"):
        timing = by_interval(meta["interval"])
    else:
        # A sixth field would be the year.
        pattern = meta["cron_string"]
        timing = by_pattern(pattern, cron_of(pattern) if len(pattern.split()) <= 5 else None)
    call, name, identity = fields.get("description", b""), member.value, member.value
    task = call.partition(b"(")[0]
    if call and _RANDOM_ID.fullmatch(member.value):
        # Applications cancel and schedule these again at each start, under new ids.
        name, identity = task, b"\0".join((call, fields["origin"], key_bytes(timing.words)))
    return ScheduleEntry(
        index=member.index_key,
        identity=identity,
        name=key_text(name),
        queue=fields["origin"],
        prefix=_PREFIX,
        timing=timing,
        last_at=moment(key_text(fields.get("enqueued_at", b"")), assume_utc=True),
        next_at=member.score,
        grace=_GRACE,
        limited=meta.get("repeat") is not None,
        task=key_text(task),
        data=call.removeprefix(task) or None,
        job=NewJob(key_text(task), b"", {"copy_of": key_text(member.value)}),
    )


class CopiesRQJobs(AddsJobs):
    """Adds a scheduled job's hash under a new id. The pickled call is copied as bytes."""

    empty_data = ""
    new_job_note = "It is a copy of the scheduled job, under a new id."

    def copy_of(self, client: Client, queue: Queue, bin: Bin, entry: Entry) -> NewJob:
        raise Conflict(f"That job cannot be run again: {OWN_FORMAT}.")

    def add_job(self, client: Client, queue: Queue, job: NewJob, front: bool) -> Change:
        original = key_of(queue, b"job", key_bytes(job.options["copy_of"]))
        (stored,) = read_hashes(client, [original], _COPIED, ("data",), _LARGEST_CALL)
        if "data" not in stored.fields:
            return Change(refusal="its arguments are too large to copy" if stored.too_large else MISSING)
        now = f"{datetime.fromtimestamp(client.clock.now(), UTC):%Y-%m-%dT%H:%M:%S.%fZ}".encode()
        fields = stored.fields | {"status": b"queued", "created_at": now, "enqueued_at": now}
        if fields.get("result_ttl") == b"-1":
            # Only the series needs its job kept for ever.
            del fields["result_ttl"]
        key, line = key_of(queue, b"job", job.id.encode()), queue.bins[State.WAITING][0]
        writes: list[Command] = [("HSET", key, *(part for pair in fields.items() for part in pair))]
        if fields.get("ttl", b"").isdigit() and int(fields["ttl"]):
            writes.append(("EXPIRE", key, fields["ttl"]))
        writes += [("SADD", key_of(queue, b"queues"), line.key), push(line, job.id.encode(), front=front)]
        return Change(tuple(writes), (Guard(("EXISTS", key), 0, "a job with its id exists already"),))
