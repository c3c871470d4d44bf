"""The attempts that a job's results and its hash tell of.

An attempt that raises and is retried leaves no result. The hash has its times until the next one starts.
"""

import re
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from queues.broker.client import Client
from queues.broker.readers.spans import BATCH_BYTES, fit_in_budget
from queues.broker.replies import pairs
from queues.layouts.rq.documents import is_whole_call, traceback_of
from queues.layouts.rq.keys import key_of
from queues.layouts.shared.documents import parsed
from queues.layouts.shared.polled_runs import MALFORMED, WRONG_TYPE, allowed, text_of
from queues.messages.decode import decode
from queues.model.queue import Queue
from queues.model.run import NO_TYPE, Run, RunBatch, RunOutcome

MOST_TEXT = 50_000
"""Bytes. A longer description, call or return value is left out of its run."""
MOST_RESULTS = 200
"""RQ trims a job's results to about 10, which Redis does by whole nodes of 100."""
USUAL_FAILURE_TTL = 365 * 86400

_OUTCOMES = {
    b"1": RunOutcome.SUCCEEDED,
    b"2": RunOutcome.FAILED,
    b"3": RunOutcome.FAILED,
    b"4": RunOutcome.RETRIED,
    b"5": RunOutcome.FAILED,
}
_ENDED = {b"finished": RunOutcome.SUCCEEDED, b"failed": RunOutcome.FAILED, b"stopped": RunOutcome.FAILED}
_CALL = re.compile(rb"([\w.<>\x80-\xff]+)\(.*\)", re.DOTALL)


class ListedJob(NamedTuple):
    id: bytes
    queue: Queue
    score: float

    @property
    def place(self) -> bytes:
        """Its place in the order of a pass. An id may have been used on several queues."""
        return self.id + b"\0" + self.queue.stem


class Attempt(NamedTuple):
    recorded: int
    """When it was recorded, in milliseconds."""
    run: Run
    by_a_worker: bool = True
    """If not, its worker had died, and no worker's counter includes it."""


class _JobHash(NamedTuple):
    origin: bytes | None
    status: bytes | None
    enqueued_at: bytes | None
    started_at: bytes | None
    ended_at: bytes | None
    worker_name: bytes | None
    retries_left: bytes | None
    failure_ttl: bytes | None


def read_attempts(client: Client, jobs: Sequence[ListedJob], batch: RunBatch) -> list[list[Attempt]]:
    """Returns the attempts of as many of the first jobs as fit in a batch, each job's newest first."""
    weighing = [
        command
        for job in jobs
        for command in (("MEMORY", "USAGE", _key(job, b"results")), ("HSTRLEN", _key(job), "description"))
    ]
    sizes = [size if isinstance(size, int) else 0 for size in client.each(weighing)]
    weights = list(zip(sizes[::2], sizes[1::2], strict=True))
    fit = fit_in_budget(min(results, BATCH_BYTES) + min(text, MOST_TEXT) for results, text in weights)
    commands: list[Any] = []
    for job, (size, text) in zip(jobs[:fit], weights, strict=False):
        count = MOST_RESULTS if size <= BATCH_BYTES else 0
        commands.append(("HMGET", _key(job), *_JobHash._fields, "description" if text <= MOST_TEXT else ""))
        commands.append(("XREVRANGE", _key(job, b"results"), "+", "-", "COUNT", count))
    replies = allowed(client.each(commands))
    rows = [row if isinstance(row, list) else [None] * (len(_JobHash._fields) + 1) for row in replies[::2]]
    calls = _calls(client, jobs, [row[-1] or b"" for row in rows])
    found = []
    for at, (job, row, results) in enumerate(zip(jobs, rows, replies[1::2], strict=False)):
        if not isinstance(results, list | None):
            batch.skip(WRONG_TYPE)
            results = None
        run = _blank_run(job, row[-1] or b"", calls.get(at))
        found.append(_attempts(job, run, _JobHash(*row[:-1]), results or [], batch))
    return found


def _key(job: ListedJob, word: bytes = b"job") -> bytes:
    return key_of(job.queue, word, job.id)


def _calls(client: Client, jobs: Sequence[ListedJob], descriptions: Sequence[bytes]) -> dict[int, str | None]:
    """Returns, by its place, the pickled call of each job whose description is its own or was cut short."""
    vague = [
        at for at, each in enumerate(descriptions) if not (_CALL.fullmatch(each) and is_whole_call(each))
    ]
    sizes = client.each([("HSTRLEN", _key(jobs[at]), "data") for at in vague])
    small = [at for at, size in zip(vague, sizes, strict=True) if size in range(1, MOST_TEXT)]
    replies = client.each([("HGET", _key(jobs[at]), "data") for at in small])
    return {at: decode(data).text for at, data in zip(small, replies, strict=True) if isinstance(data, bytes)}


def _blank_run(job: ListedJob, description: bytes, call: str | None) -> Run:
    """Returns what all of a job's runs have in common."""
    name = NO_TYPE
    if described := _CALL.fullmatch(description):
        name = text_of(described[1])
    else:
        match parsed(call or ""):
            case [str(function), *_]:
                name = function
    data = text_of(description) or None
    return Run(job.queue.id, name, text_of(job.id), RunOutcome.FAILED, 0, data=data, whole_data=call)


def _attempts(
    job: ListedJob, run: Run, fields: _JobHash, results: list[Any], batch: RunBatch
) -> list[Attempt]:
    if fields.origin not in (None, job.queue.stem):
        return []
    queued, started, ended = map(_time, (fields.enqueued_at, fields.started_at, fields.ended_at))
    last = run._replace(worker=text_of(fields.worker_name) or None)
    if started and ended and started <= ended:
        wait = started - queued if queued and queued <= ended else None
        last = last._replace(ended_at=ended, run_seconds=ended - started, wait_seconds=wait)
    attempts: list[Attempt] = []
    is_told = False
    for id, flat in results:
        result, recorded = pairs(flat), int(id.partition(b"-")[0])
        if (outcome := _OUTCOMES.get(result.get(b"type", b""))) is None:
            batch.skip(MALFORMED)
            continue
        began, finished = (_number(result.get(b"execution_%b_at" % each)) for each in (b"started", b"ended"))
        if finished:
            is_last = abs(finished - last.ended_at) < 0.0001
        else:
            is_last = not attempts and _ENDED.get(fields.status or b"") is outcome
        is_told |= is_last
        own = last if is_last else run._replace(run_seconds=finished - began if began and finished else None)
        own = own._replace(
            outcome=outcome,
            ended_at=recorded / 1000,
            worker=text_of(result.get(b"worker_name")) or own.worker,
            error=traceback_of([(id, flat)], None)[-MOST_TEXT:] or None,
            result=_returned(result.get(b"return_value")) if outcome is RunOutcome.SUCCEEDED else None,
        )
        attempts.append(Attempt(recorded, own, result.get(b"worker_name") != b""))
    return attempts if is_told else [*_without_result(job, last, fields), *attempts]


def _without_result(job: ListedJob, last: Run, fields: _JobHash) -> list[Attempt]:
    """The last attempt, if it waits for its retry, was abandoned, or has a result too large to read."""
    outcome = _ENDED.get(fields.status or b"")
    if fields.status == b"scheduled" and fields.retries_left is not None:
        outcome = RunOutcome.RETRIED
    if outcome and last.ended_at:
        return [Attempt(int(last.ended_at * 1000), last._replace(outcome=outcome))]
    # Only its expiry tells when an abandoned job was failed, and that is rounded down to the second.
    failed_at = job.score - (_number(fields.failure_ttl) or USUAL_FAILURE_TTL)
    if outcome is RunOutcome.FAILED and 0 < failed_at < 2**40:
        return [Attempt(int(failed_at + 1) * 1000, last._replace(ended_at=failed_at), by_a_worker=False)]
    return []


def _time(text: bytes | None) -> float | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text_of(text)).replace(tzinfo=UTC).timestamp()
    return None


def _number(text: bytes | None) -> float | None:
    with suppress(ValueError):
        return float(text or b"")
    return None


def _returned(encoded: bytes | None) -> Any:
    with suppress(ValueError):
        if encoded and len(encoded) <= MOST_TEXT:
            decoded = decode(b64decode(encoded))
            return None if decoded.cut else parsed(decoded.text or "")
    return None
