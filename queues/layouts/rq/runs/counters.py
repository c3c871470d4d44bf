"""The workers' own counters, which include the runs that leave no record."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from queues.broker.client import Client
from queues.layouts.rq.workers import members_of
from queues.layouts.shared.polled_runs import text_of, whole_number
from queues.model.keys import key_bytes, key_text
from queues.model.run import Run, RunOutcome

_FIELDS = ("birth", "queues", "successful_job_count", "failed_job_count")
SUCCESSES, FAILURES = "+", "-"


class WorkerTotals(NamedTuple):
    birth: str
    stems: frozenset[bytes]
    counts: dict[str, int]
    """Its SUCCESSES, and its FAILURES, which include the attempts that are retried."""


def read_totals(client: Client, prefix: bytes, names: Iterable[str]) -> dict[str, WorkerTotals]:
    """Reads the registered workers, and those that are named. A worker's hash outlasts it by a minute."""
    start = prefix + b":worker:"
    keys = list((members_of(client, prefix + b":workers") or set()) | {start + key_bytes(n) for n in names})
    totals = {}
    for key, row in zip(keys, client.each([("HMGET", key, *_FIELDS) for key in keys]), strict=True):
        if isinstance(row, list) and row[1]:
            counts = {SUCCESSES: whole_number(row[2]) or 0, FAILURES: whole_number(row[3]) or 0}
            name = key_text(key.removeprefix(start))
            totals[name] = WorkerTotals(text_of(row[0]), frozenset(row[1].split(b",")), counts)
    return totals


def counter_of(run: Run) -> str:
    """Names the counter that includes a run. RQ 1 names only a job's last worker, so a queue may stand in."""
    kind = SUCCESSES if run.outcome is RunOutcome.SUCCEEDED else FAILURES
    return f"{kind}w{run.worker}" if run.worker else f"{kind}q{run.queue_id}"


class CountedRuns:
    """How many of each worker's runs qdeck has counted, with or without a record."""

    def __init__(self, counts: dict[str, int], births: dict[str, str]) -> None:
        self.counts, self.births = Counter(counts), births

    def workers(self) -> set[str]:
        return {name[2:] for name in self.counts if name[1] == "w"} | self.births.keys()

    def follow(self, totals: dict[str, WorkerTotals]) -> bool:
        """Forgets the workers that have gone, or whose name a new one has. Tells whether there were any."""
        births = {name: each.birth for name, each in totals.items()}
        gone = {w for w in self.workers() if w not in births or self.births.get(w, births[w]) != births[w]}
        for name in list(self.counts):
            if not totals or (name[1] == "w" and name[2:] in gone):
                del self.counts[name]
        self.births = births
        return bool(gone)

    def behind(self, worker: str, kind: str, totals: WorkerTotals) -> int:
        return totals.counts[kind] - self.counts[f"{kind}w{worker}"]

    def settle(
        self, worker: str, kind: str, totals: WorkerTotals, ids: list[str], later: Counter[str]
    ) -> int:
        """Counts what a worker is ahead by, and returns how much of that has no record.

        `ids` are its queues. `later` holds the runs whose records are left for the next pass.
        """
        own, shared = f"{kind}w{worker}", [f"{kind}q{id}" for id in ids]
        missing = max(0, self.behind(worker, kind, totals) - sum(later[name] for name in (own, *shared)))
        self.counts[own] += missing
        for name in shared:
            taken = min(missing, self.counts[name])
            self.counts[name] -= taken
            missing -= taken
        return missing
