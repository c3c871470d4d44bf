"""sidekiq-cron, which lists its hashes in the set cron_jobs, or from version 2 in cron_jobs:NAMESPACE.

It stores no next run, and never makes up for one. JOB:enqueued has the latest times that the rule has given.
A rule with no zone goes by that of the process, which only those times give away.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import partial
from typing import Any

from queues.broker.client import Client
from queues.layouts.new_jobs import NewJob
from queues.layouts.schedulers.base import (
    BAD_ENTRY,
    IndexMember,
    ScheduleEntry,
    Scheduler,
    ScheduleState,
    having_a_field,
    read_hashes,
    unreadable,
)
from queues.layouts.schedulers.fugit import parse_rule
from queues.layouts.schedulers.timing import Cron, by_pattern, zone_named
from queues.layouts.shared.documents import parsed
from queues.messages.fields import moment
from queues.model.change import Command
from queues.model.keys import key_bytes, key_text

_INDEX = re.compile(rb"(|.*?:)cron_jobs(?::[^:]+)?", re.DOTALL)
_FIELDS = ("name", "klass", "cron", "status", "last_enqueue_time", "active_job", "date_as_argument")
_TRUE = (b"true", b"1")
_GRACE = 120
"""Seconds. It looks about twice a minute, and gives a run up after one."""
_TIMES_READ = 5
_QUARTER_HOURS = sorted({*range(-48, 57, 4), -14, -10, 14, 18, 22, 23, 26, 38, 42}, key=abs)
_OFFSETS = [timezone(timedelta(minutes=15 * each)) for each in _QUARTER_HOURS]
_PARTS_OF_AN_HOUR = [UTC, *(timezone(timedelta(minutes=each)) for each in (30, 45))]
_CAVEAT = "It is added as a plain Sidekiq job, and would fail if its class is an Active Job."


class SidekiqCron(Scheduler):
    name = "sidekiq-cron"
    layouts = ("sidekiq",)
    advice = "Was a Sidekiq process running then?"

    def may_be_index(self, key: bytes) -> bool:
        return b"cron_jobs" in key and bool(_INDEX.fullmatch(key))

    def proven(self, client: Client, keys: Sequence[bytes]) -> list[bytes]:
        replies = client.each([self.listing(key, 3) for key in keys])
        hashes = [
            (key, _prefix(key) + value)
            for key, reply in zip(keys, replies, strict=True)
            if isinstance(reply, list)
            for value in reply[1][:3]
        ]
        return having_a_field(client, hashes, "cron")

    def owned_keys(self, indexes: Sequence[bytes]) -> Callable[[bytes], bool]:
        starts = tuple({_prefix(index) + b"cron_job:" for index in indexes})
        return lambda key: key.startswith(starts) and key.endswith((b":enqueued", b":jid_history"))

    def listing(self, index: bytes, most: int) -> Command:
        return ("SSCAN", index, 0, "COUNT", most)

    def members(self, index: bytes, reply: Any, most: int) -> tuple[list[IndexMember], bool]:
        return [IndexMember(index, value) for value in reply[1]], reply[0] == b"0"

    def read(self, client: Client, members: Sequence[IndexMember]) -> Iterator[ScheduleEntry]:
        keys = [_prefix(each.index_key) + each.value for each in members]
        times = client.each([("ZREVRANGE", key + b":enqueued", 0, _TIMES_READ - 1) for key in keys])
        hashes = read_hashes(client, keys, _FIELDS, ("args", "message"))
        for member, stored, own in zip(members, hashes, times, strict=True):
            try:
                ticks = [datetime.fromisoformat(each.decode()).timestamp() for each in own]
                yield _entry(member, stored.whole(), sorted(ticks, reverse=True), client.clock.now())
            except BAD_ENTRY as error:
                yield unreadable(member, error, member.value.removeprefix(b"cron_job:"))


def _prefix(index: bytes) -> bytes:
    found = _INDEX.fullmatch(index)
    return found[1] if found else b""


def _entry(member: IndexMember, fields: dict[str, bytes], ticks: list[float], now: float) -> ScheduleEntry:
    pattern, message = key_text(fields["cron"]), json.loads(fields.get("message", b"{}"))
    cron, zone_name = parse_rule(pattern)
    is_enabled, task = fields.get("status", b"enabled") == b"enabled", key_text(fields["klass"])
    next_at, next_after, grace = None, None, float(_GRACE)
    if cron and is_enabled:
        possible = _possible_zones(cron, zone_named(zone_name))
        fitting = _fitting_zones(cron, possible, ticks)
        next_after = partial(_latest_next, cron, fitting or possible)
        if fitting and (next_at := cron.after(ticks[0], fitting[0])):
            grace += (next_after(ticks[0]) or next_at) - next_at
        if not zone_name and cron.depends_on_the_hour and UTC not in fitting:
            # Summer time may end.
            grace += 3600
    last = key_text(fields.get("last_enqueue_time", b""))
    data, refusal = _arguments(fields, now), _refusal(fields)
    return ScheduleEntry(
        index=member.index_key,
        identity=member.value,
        name=key_text(fields["name"]),
        state=ScheduleState.ACTIVE if is_enabled else ScheduleState.DISABLED,
        queue=key_bytes(message.get("queue") or "default"),
        prefix=_prefix(member.index_key),
        timing=by_pattern(pattern, cron, zone_name),
        last_at=moment(last.replace(" UTC", "Z").replace(" +", "+").replace(" -", "-"), assume_utc=True),
        next_at=next_at,
        grace=grace,
        next_after=next_after,
        task=task,
        data=fields.get("args"),
        job=None if refusal else NewJob(task, data, message),
        refusal=refusal,
        caveat=_CAVEAT,
    )


def _possible_zones(cron: Cron, named: tzinfo | None) -> Sequence[tzinfo]:
    if named:
        return [named]
    return _OFFSETS if cron.depends_on_the_hour else _PARTS_OF_AN_HOUR


def _fitting_zones(cron: Cron, zones: Sequence[tzinfo], ticks: list[float]) -> Sequence[tzinfo]:
    """Returns the zones in which the rule gives the latest times. After an edit there may be none."""
    fitting: Sequence[tzinfo] = ()
    for tick in ticks:
        zones = [zone for zone in zones if cron.matches(tick, zone)]
        fitting = zones or fitting
    return fitting


def _latest_next(cron: Cron, zones: Sequence[tzinfo], at: float) -> float | None:
    return max(filter(None, (cron.after(at, zone) for zone in zones)), default=None)


def _arguments(fields: dict[str, bytes], now: float) -> bytes:
    """A hash is one argument, and so is a text that is not JSON."""
    stored = fields.get("args", b"[]")
    value = parsed(stored)
    if isinstance(value, list) and fields.get("date_as_argument") not in _TRUE:
        return stored
    arguments = value if isinstance(value, list) else [key_text(stored) if value is None else value]
    return json.dumps([*arguments, now] if fields.get("date_as_argument") in _TRUE else arguments).encode()


def _refusal(fields: dict[str, bytes]) -> str | None:
    if fields.get("active_job") in _TRUE:
        return "it is an Active Job, whose arguments only Rails can write"
    if b"_sc_globalid" in fields.get("args", b""):
        return "its arguments are records, which only the application can load"
    return None
