"""Whether a sorted set is an arq queue. Its name says nothing, and an application may index job ids too."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from queues.broker.client import Client
from queues.layouts.arq.documents import job_of
from queues.layouts.arq.keys import JOB
from queues.messages.decode import MAX_DECODED_BYTES

USUAL_LIFE = 86_400_000
"""Milliseconds from when a job is due until its data expires."""
SKEW = 5000


class ArqSigns(NamedTuple):
    readable: bool
    scored_by_arq: bool


def examine_sets(client: Client, keys: Sequence[bytes]) -> dict[bytes, ArqSigns]:
    """Examines the sorted sets that have the id of a stored job at either end."""
    ends = client.each([("ZRANGE", key, end, end, "WITHSCORES") for key in keys for end in (0, -1)])
    members = [(keys[at // 2], *end) for at, end in enumerate(ends) if isinstance(end, list) and end]
    members = list(dict.fromkeys(each for each in members if len(each[1]) < 1000))
    lives = client.each([("PTTL", JOB + id) for _, id, _ in members])
    found: dict[bytes, ArqSigns] = {}
    for (key, id, score), life in zip(members, lives, strict=True):
        if life == -2:
            continue
        (data,) = client.each([("GETRANGE", JOB + id, 0, MAX_DECODED_BYTES)])
        if data and isinstance(data, bytes):
            job, before = job_of(data), found.get(key, ArqSigns(False, False))
            scored = job is not None and _is_its_score(float(score), job.get("et"), life, client.clock.now())
            found[key] = ArqSigns(before.readable or job is not None, before.scored_by_arq or scored)
    return found


def _is_its_score(score: float, enqueued: Any, life: Any, now: float) -> bool:
    if score == enqueued:
        return True
    deferred = not isinstance(enqueued, int) or abs(score - enqueued) > SKEW
    return deferred and isinstance(life, int) and abs(now * 1000 + life - USUAL_LIFE - score) < SKEW
