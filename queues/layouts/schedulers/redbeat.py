"""RedBeat, which keeps Celery beat's entries in hashes, and their keys in the sorted set PREFIX:schedule.

A score is only when beat next looks at an entry. After a restart it can be long before the entry is due,
so the next run is worked out from the rule and the last run, as beat does.
"""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo

from queues.broker.client import Client
from queues.layouts.new_jobs import NewJob
from queues.layouts.schedulers.base import (
    BAD_ENTRY,
    IndexMember,
    ScheduleEntry,
    Scheduler,
    ScheduleState,
    Unreadable,
    first_members,
    having_a_field,
    read_hashes,
    unreadable,
)
from queues.layouts.schedulers.timing import Timing, by_interval, by_pattern, cron_of
from queues.model.keys import key_bytes

_ENDING = b":schedule"
_CRON_FIELDS = ("minute", "hour", "day_of_month", "month_of_year", "day_of_week")
_FREQUENCIES = ("year", "month", "week", "day", "hour", "minute", "second")
_LINKS = {"link", "link_error", "chain", "chord"}
_ON_TIME, _ASLEEP = 60, 330
"""Seconds of grace. Beat sleeps for up to five minutes, unless it knows of a run before that."""


class RedBeat(Scheduler):
    name = "RedBeat"
    layouts = ("celery",)
    advice = "Is celery beat running?"

    def may_be_index(self, key: bytes) -> bool:
        return key.endswith(_ENDING)

    def proven(self, client: Client, keys: Sequence[bytes]) -> list[bytes]:
        entries = [each for each in first_members(client, keys, 3) if each[1].startswith(_prefix(each[0]))]
        return having_a_field(client, entries, "definition")

    def read(self, client: Client, members: Sequence[IndexMember]) -> Iterator[ScheduleEntry]:
        indexes = list({each.index_key for each in members})
        locks = client.each([("EXISTS", _prefix(index) + b":lock") for index in indexes])
        locked = {index for index, exists in zip(indexes, locks, strict=True) if exists == 1}
        hashes = read_hashes(client, [each.value for each in members], ("meta",), ("definition",))
        for member, stored in zip(members, hashes, strict=True):
            try:
                yield _entry(member, stored.whole(), member.index_key in locked, client.clock.now())
            except BAD_ENTRY as error:
                yield unreadable(member, error, member.value.removeprefix(_prefix(member.index_key)))


def _prefix(index: bytes) -> bytes:
    return index.removesuffix(_ENDING)


def _entry(member: IndexMember, fields: dict[str, bytes], is_locked: bool, now: float) -> ScheduleEntry:
    if "definition" not in fields:
        raise Unreadable("its definition is gone")
    definition, meta = json.loads(fields["definition"]), json.loads(fields.get("meta", b"{}"))
    # A new entry's last run is the time when it was saved.
    began = _moment(meta["last_run_at"]) if meta.get("last_run_at") else None
    has_run = bool(meta.get("total_run_count"))
    timing, due = _timing(definition["schedule"], began)
    state, next_at = ScheduleState.ACTIVE, None
    if not definition.get("enabled", True):
        state = ScheduleState.DISABLED
    elif member.score < 0:
        state = ScheduleState.FINISHED
    elif due and member.score <= now:
        # A beat that starts gives overdue entries the present as their score, even if it then runs nothing.
        next_at = due
    elif member.score > now or not is_locked:
        next_at = max(due or 0, member.score)
    is_frequent = bool(began and due and due - began.timestamp() <= _ON_TIME)
    options, task = definition.get("options") or {}, definition["task"]
    arguments = {"args": list(definition.get("args") or ()), "kwargs": dict(definition.get("kwargs") or {})}
    data = json.dumps(arguments).encode()
    refusal = _refusal(options, data)
    return ScheduleEntry(
        index=member.index_key,
        identity=member.value,
        name=str(definition["name"]),
        state=state,
        queue=key_bytes(options["queue"]) if options.get("queue") else None,
        timing=timing,
        last_at=began.timestamp() if began and has_run else None,
        next_at=next_at,
        grace=_ON_TIME if has_run and (is_frequent or not is_locked) else _ASLEEP,
        task=task.strip(),
        data=data,
        job=None if refusal else NewJob(task, data, _job_options(options)),
        refusal=refusal,
    )


def _refusal(options: dict[str, Any], data: bytes) -> str | None:
    if any(map(options.get, _LINKS)):
        return "its callbacks would be lost"
    if b'"__type__"' in data:
        return "its arguments are not plain JSON"
    return None


def _job_options(options: dict[str, Any]) -> dict[str, Any]:
    limits = [options.get("time_limit"), options.get("soft_time_limit")]
    return {"timelimit": limits, "ignore_result": bool(options.get("ignore_result"))}


def _moment(stored: dict[str, Any]) -> datetime:
    """Its zone is the application's: a name, or an offset in seconds."""
    given = stored.get("timezone", "UTC")
    zone = ZoneInfo(given) if isinstance(given, str) else timezone(timedelta(seconds=given))
    year, month, day, hour, minute = (stored[each] for each in ("year", "month", "day", "hour", "minute"))
    return datetime(year, month, day, hour, minute, stored["second"], stored.get("microsecond", 0), zone)


def _timing(rule: dict[str, Any], began: datetime | None) -> tuple[Timing, float | None]:
    """Returns a rule in words, and its first run after `began` where that can be worked out."""
    if rule["__type__"] == "interval":
        return by_interval(rule["every"]), began.timestamp() + rule["every"] if began else None
    if rule["__type__"] == "crontab":
        pattern = " ".join(_cron_field(rule.get(name, "*")) for name in _CRON_FIELDS)
        cron, zone = cron_of(pattern, both_days=True), began.tzinfo if began else None
        due = cron.after(began.timestamp(), zone) if cron and began and zone else None
        return by_pattern(pattern, cron, str(zone) if zone else None), due
    if rule["__type__"] == "rrule":
        unit, count = _FREQUENCIES[rule["freq"]], rule.get("interval") or 1
        period = unit if count == 1 else f"{count} {unit}s"
        parts = [f"{name}={value}" for name, value in rule.items() if name[:2] == "by" and value is not None]
        return Timing(", ".join([f"Every {period}", *parts])), None
    return Timing(f"By a rule of the type {rule['__type__']}"), None


def _cron_field(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value).replace(" ", "")
