"""What endangers the queues of a server."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import humanize

from queues import phrases
from queues.broker.client import Client
from queues.broker.replies import info_fields
from queues.broker.roles import DRAGONFLY, replica_words, replication_of
from queues.errors import Denied, Problem, Refused, Unreachable
from queues.model.keys import digest
from queues.model.sample import Calls, Replication, Sample, Vitals

MOST_DATABASES = 32
_TRIMS = re.compile(rb"cmdstat_ltrim:calls=(\d+)")
_POPS = re.compile(rb"cmdstat_b?(?:[lr]pop|rpoplpush|lmove|lmpop):calls=(\d+)")
_REMOVALS = re.compile(rb"cmdstat_(?:lrem|b?zm?pop\w*|zrem\w*|x(?:readgroup|ack\w*|del\w*|trim)):calls=(\d+)")
_FLUSHES = re.compile(rb"cmdstat_flush(?:db|all):calls=(\d+)")


def read_info(client: Client) -> tuple[Vitals | None, Calls | None]:
    """Reads both with one command for each primary. Either is None if the server does not say.

    A replica that has lost its primary still answers, with old data. That counts as unreachable.
    """
    # Before Redis 7, INFO takes one section's name, and only "all" has the calls as well as the rest.
    replies = _info(client, "all")
    if replies is not None and not all(b"_version:" in reply for reply in replies):
        # A server that only speaks Redis's protocol may not know that name.
        replies = _info(client)
    if replies is None:
        return None, None
    vitals = _of_all_nodes(replies)
    if client.is_cluster:
        return replace(vitals, replication=None), _calls(replies)
    client.primaries()[0].note_role(is_replica=vitals.replication is not None)
    if vitals.replication and vitals.replication.is_linked is False:
        raise Unreachable(
            f"{replica_words(client.address, vitals.replication)} Its counts are stale. "
            "Restore the link, or give qdeck the primary's URL."
        )
    return vitals, _calls(replies)


def read_vitals(client: Client) -> Vitals | None:
    """Reads INFO; of a Cluster, that of its fullest primary. Returns None if the Redis user may not ask."""
    replies = _info(client)
    return _of_all_nodes(replies) if replies else None


def read_calls(client: Client) -> Calls | None:
    """None if the server does not say."""
    return _calls(_info(client, "commandstats") or [])


def _info(client: Client, *section: str) -> list[bytes] | None:
    try:
        return client.everywhere("INFO", *section)
    except Denied:
        return None
    except Refused:
        return [b""] if section else None


def _calls(replies: list[bytes]) -> Calls | None:
    statistics = b"".join(replies)
    if b"cmdstat_" not in statistics:
        return None
    patterns = (_TRIMS, _POPS, _FLUSHES, _REMOVALS)
    return Calls(*(sum(map(int, pattern.findall(statistics))) for pattern in patterns))


def _of_all_nodes(replies: list[bytes]) -> Vitals:
    nodes = [_vitals(info_fields(reply)) for reply in replies]
    fullest = max(nodes, key=lambda node: (node.limit and node.used / node.limit, node.used))
    keys: Counter[int] = Counter()
    for node in nodes:
        keys.update(dict(node.databases))
    return replace(
        fullest,
        databases=tuple(sorted(keys.most_common(MOST_DATABASES))),
        blocked=sum(node.blocked for node in nodes),
        save_failed=any(node.save_failed for node in nodes),
        run_id=digest("".join(sorted(node.run_id for node in nodes)).encode()),
    )


def _vitals(info: dict[str, str]) -> Vitals:
    kind = next((each for each in ("dragonfly", "valkey") if f"{each}_version" in info), "redis")
    return Vitals(
        version=f"{kind.capitalize()} {info.get(f'{kind}_version', '')}",
        # Redis leaves its replication and AOF buffers out when it compares with maxmemory.
        used=int(info.get("used_memory", 0)) - int(info.get("mem_not_counted_for_evict", 0)),
        limit=int(info.get("maxmemory", 0)),
        policy=info.get("maxmemory_policy", "unknown"),
        evicted=int(info.get("evicted_keys", 0)),
        blocked=int(info.get("blocked_clients", 0)),
        appending=info.get("aof_enabled") == "1",
        save_failed="err" in (info.get("rdb_last_bgsave_status"), info.get("aof_last_write_status")),
        run_id=info.get("run_id", ""),
        replication=replication_of(info),
        databases=tuple(_databases(info)),
    )


def _databases(info: dict[str, str]) -> Iterator[tuple[int, int]]:
    for name, value in info.items():
        if name.startswith("db") and name[2:].isdigit() and (keys := re.match(r"keys=([1-9]\d*)", value)):
            yield int(name[2:]), int(keys[1])


def is_short_of_memory(vitals: Vitals, memory_alert: float) -> bool:
    return bool(vitals.limit) and vitals.used >= memory_alert * vitals.limit


def memory_words(vitals: Vitals) -> str:
    used = humanize.naturalsize(vitals.used)
    if not vitals.limit:
        return f"{used}, with no maxmemory"
    text = f"{used} of {humanize.naturalsize(vitals.limit)} ({vitals.used / vitals.limit:.0%})"
    if vitals.rate and vitals.rate > 0 and vitals.used < vitals.limit:
        left = phrases.duration(60 * (vitals.limit - vitals.used) / vitals.rate)
        text += f", full in about {left} at this rate"
    return text


@dataclass(frozen=True)
class Remark:
    topic: str
    level: str
    """good, warn, bad, or empty where there is nothing to judge."""
    text: str


def remarks(client: Client, vitals: Vitals, memory_alert: float) -> list[Remark]:
    blocked = f"{vitals.blocked:,} blocked on a pop or another blocking call. Idle workers count here."
    level = "bad" if is_short_of_memory(vitals, memory_alert) else "good"
    return [
        Remark("Memory", level if vitals.limit else "", memory_words(vitals)),
        _eviction(vitals),
        _persistence(client, vitals),
        Remark("Clients", "", blocked),
    ]


def role_warning(client: Client, sample: Sample) -> str | None:
    """Says why nothing can be changed on a server that answers. Without INFO it must ask for the role."""
    if sample.error:
        return None
    if sample.vitals and sample.vitals.version.startswith("Dragonfly"):
        return f"The server at {client.address} is Dragonfly. {DRAGONFLY}"
    replication = sample.vitals and sample.vitals.replication
    with suppress(Problem):
        if not (sample.vitals or client.is_cluster) and client.primaries()[0].is_replica():
            replication = Replication()
    if not replication:
        return None
    return (
        f"{replica_words(client.address, replication)} Actions and policies are refused, and workers' "
        "connections cannot be seen. For those, give qdeck the primary's URL."
    )


def load_remark(rate: float | None) -> Remark:
    if rate is None:
        return Remark("qdeck's load", "", "Measuring.")
    shown = f"{rate:,.1f}" if rate < 100 else f"{rate:,.0f}"
    monthly = humanize.intword(round(rate * 30 * 86400))
    text = f"{shown} commands a second, or {monthly} in 30 days."
    return Remark("qdeck's load", "", text)


def _eviction(vitals: Vitals) -> Remark:
    policy, evicted = vitals.policy, f" {vitals.evicted:,} keys have been evicted." if vitals.evicted else ""
    if policy == "noeviction":
        return Remark("Eviction", "good", "noeviction: a full Redis refuses writes, and drops no queue.")
    if not vitals.limit:
        return Remark("Eviction", "", f"{policy}, which does nothing until maxmemory is set.")
    if policy.startswith("volatile"):
        return Remark("Eviction", "warn", f"{policy} can drop keys that expire.{evicted}")
    return Remark(
        "Eviction", "bad", f"{policy} can drop a whole queue. Set maxmemory-policy to noeviction.{evicted}"
    )


def _persistence(client: Client, vitals: Vitals) -> Remark:
    if vitals.save_failed:
        return Remark("Persistence", "bad", "The last write to disk failed. Redis may be refusing writes.")
    if vitals.appending:
        return Remark("Persistence", "good", "The append-only file is on.")
    (reply,) = client.each([("CONFIG", "GET", "save")])
    if not isinstance(reply, list) or not reply:
        return Remark(
            "Persistence",
            "warn",
            "The append-only file is off. Snapshots are unknown: CONFIG is not allowed.",
        )
    if reply[1]:
        return Remark("Persistence", "warn", "Snapshots only: a crash loses what came after the last one.")
    return Remark("Persistence", "bad", "Off: a restart of Redis loses every message.")
