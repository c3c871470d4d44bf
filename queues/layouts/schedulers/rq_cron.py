"""RQ's own cron. Each process lists its jobs in a hash, which expires two minutes after it stops."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from queues.broker.client import Client
from queues.layouts.schedulers.base import (
    BAD_ENTRY,
    IndexMember,
    ScheduleEntry,
    Scheduler,
    read_hashes,
    unreadable,
)
from queues.layouts.schedulers.timing import Timing, by_interval, by_pattern, cron_of
from queues.layouts.shared.documents import parsed
from queues.messages.fields import moment
from queues.model.change import Command
from queues.model.keys import key_bytes, key_text

_ENDING = b":cron_schedulers"
_MOST_PROCESSES = 20
"""The newest are read. One that was killed stays in the index, without its hash."""
_LARGEST_LIST = 2_000_000
_PICKLED = "RQ's cron keeps no job to copy, and only the application can pickle one"


class RQCron(Scheduler):
    name = "RQ cron"
    layouts = ("rq",)
    advice = "Is rq cron running?"

    def may_be_index(self, key: bytes) -> bool:
        return key.endswith(_ENDING)

    def proven(self, client: Client, keys: Sequence[bytes]) -> list[bytes]:
        sizes = client.each([("ZCARD", key) for key in keys])
        return [key for key, size in zip(keys, sizes, strict=True) if isinstance(size, int)]

    def owned_keys(self, indexes: Sequence[bytes]) -> Callable[[bytes], bool]:
        starts = tuple(index.removesuffix(_ENDING) + b":cron_job" for index in indexes)
        return lambda key: key in indexes or key.startswith(starts)

    def listing(self, index: bytes, most: int) -> Command:
        return ("ZREVRANGE", index, 0, _MOST_PROCESSES - 1, "WITHSCORES")

    def members(self, index: bytes, reply: Any, most: int) -> tuple[list[IndexMember], bool]:
        return super().members(index, reply, _MOST_PROCESSES)

    def read(self, client: Client, members: Sequence[IndexMember]) -> Iterator[ScheduleEntry]:
        keys = [each.index_key.removesuffix(b"s") + b":" + each.value for each in members]
        hashes = read_hashes(client, keys, ("config_file",), ("cron_jobs",), _LARGEST_LIST)
        seen = set()
        for member, stored in zip(members, hashes, strict=True):
            try:
                entries = list(_entries(member, stored.whole()))
            except BAD_ENTRY as error:
                entries = [unreadable(member, error)]
            # After a restart two processes list the same jobs, and the one that is alive comes first.
            yield from (each for each in entries if (each.index, each.identity) not in seen)
            seen |= {(each.index, each.identity) for each in entries}


def _entries(member: IndexMember, fields: dict[str, bytes]) -> Iterator[ScheduleEntry]:
    # A deploy may put the same file in another folder.
    process, namesakes = key_text(fields.get("config_file", b"")).rpartition("/")[2], Counter[bytes]()
    for place, job in enumerate(json.loads(fields.get("cron_jobs", b"[]")), 1):
        try:
            name = job.get("name") or job["func_name"]
            identity = key_bytes(f"{name}\0{job['queue_name']}")
            namesakes[identity] += 1
            arguments = {each: parsed(job[each]) for each in ("args", "kwargs") if job.get(each)}
            yield ScheduleEntry(
                index=member.index_key,
                identity=b"%s\0%d" % (identity, namesakes[identity]),
                name=name.strip(),
                queue=key_bytes(job["queue_name"]),
                prefix=member.index_key.removesuffix(_ENDING),
                timing=_timing(job),
                last_at=moment(job.get("latest_enqueue_time") or "", assume_utc=True),
                next_at=moment(job.get("next_enqueue_time") or "", assume_utc=True),
                process=process,
                task=str(job["func_name"]),
                data=json.dumps(arguments).encode() if arguments else None,
                refusal=_PICKLED,
            )
        except BAD_ENTRY as error:
            yield unreadable(member._replace(value=b"job %d of %s" % (place, member.value)), error)


def _timing(job: dict[str, Any]) -> Timing:
    if not job.get("cron"):
        return by_interval(job["interval"])
    # croniter has the seconds last.
    fields = job["cron"].split()
    return by_pattern(job["cron"], cron_of(" ".join(fields[5:] + fields[:5])))
