"""Counting each of RQ's runs once, in passes.

A pass reads the workers' counters, then the server's time, and then the jobs that are new in the registries.
It counts the attempts that were recorded between the time of the last pass and its own. What the counters
hold beyond those has left no record, and is counted with no type.
"""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from queues.errors import WrongType
from queues.layouts.rq.keys import key_of
from queues.layouts.rq.runs.attempts import ListedJob, read_attempts
from queues.layouts.rq.runs.counters import (
    FAILURES,
    SUCCESSES,
    CountedRuns,
    WorkerTotals,
    counter_of,
    read_totals,
)
from queues.layouts.rq.runs.registries import NewMembers, RegistryIndex
from queues.layouts.rq.workers import members_of
from queues.layouts.runs import RunContext
from queues.layouts.shared.polled_runs import (
    IDLE_REST,
    LONG_REST,
    TOO_LARGE,
    WRONG_TYPE,
    LookTimer,
    PolledSource,
    allowed,
    redis_time,
)
from queues.model.keys import key_bytes, key_text
from queues.model.queue import Queue
from queues.model.run import NO_QUEUE, NO_TYPE, RunBatch, RunCount, RunCoverage, RunFigures, RunGap

JOBS_AT_ONCE, REGISTRIES_AT_ONCE, ROUNDS_AT_ONCE = 250, 20, 20
LISTED_PER_SECOND = 10_000
"""A pass that lists many members is followed by a rest, which holds the average to this."""
USUAL_RESULT_TTL = 500
_SAME_SCORE = 1500
"""Milliseconds. A job that ends again so soon may keep its score, so it is read again."""
_REMEMBERED = 31 * 86_400_000
"""Milliseconds. The store takes no older run, so an older cursor is not needed."""
_ENDED, _SCHEDULED = (b"finished", b"failed"), b"scheduled"

COVERAGE = RunCoverage(
    note="RQ keeps no record of an attempt that is retried at once, or of a job whose result_ttl is 0. "
    "Those are counted by its workers' totals, with no type or times."
)
_OF_WORKERS = RunCoverage(
    types=False,
    times=False,
    single_runs=False,
    note="These runs left no record, and their RQ workers serve several queues.",
)


@dataclass
class _RQCursor:
    """How far the queues of one prefix are counted. Times are the server's, in milliseconds."""

    through: dict[str, int] = field(default_factory=dict)
    """By queue id."""
    counts: dict[str, int] = field(default_factory=dict)
    births: dict[str, str] = field(default_factory=dict)
    absent_since: float | None = 0
    """While it is set, what the workers' counters are ahead by is a gap from then."""
    until: int | None = None
    """This and the next two are of a pass that is under way. It takes its jobs in the order of their ids."""
    queue_ids: list[str] = field(default_factory=list)
    last_place: str = ""


class RQSource(PolledSource):
    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._readers: dict[bytes, _RQReader] = {}

    def forget(self) -> None:
        self._readers.clear()

    def fill(self, batch: RunBatch, queues: Sequence[Queue], now: float) -> None:
        batch.coverage = {queue.id: COVERAGE for queue in queues}
        for prefix in {queue.prefix for queue in queues}:
            name = key_text(prefix)
            if prefix not in self._readers:
                self._readers[prefix] = _RQReader(self, prefix, _RQCursor(**self.cursor(name) or {}))
            reader = self._readers[prefix]
            reader.advance(batch, [queue for queue in queues if queue.prefix == prefix], now)
            self.move(batch, name, vars(reader.cursor))
        if any(each.queue_id == NO_QUEUE for each in batch.counts):
            batch.coverage = {**batch.coverage, NO_QUEUE: _OF_WORKERS}


class _RQReader:
    """Reads the queues of one prefix, which share their workers."""

    def __init__(self, source: PolledSource, prefix: bytes, cursor: _RQCursor) -> None:
        self._source, self._client, self._prefix, self.cursor = source, source.client, prefix, cursor
        self._counted = CountedRuns(cursor.counts, cursor.births)
        self._indexes: dict[bytes, RegistryIndex] = {}
        self._ends: dict[str, list[Any]] = {}
        """By queue id, the size and the last member of its registries."""
        self._recent: list[ListedJob] = []
        """The jobs to read again in the next pass."""
        self._pass: Iterator[bool] | None = None
        self._due = self._all_due = self._now = 0.0
        self._timer = LookTimer()
        self._batch = RunBatch()

    def advance(self, batch: RunBatch, queues: list[Queue], now: float) -> None:
        """Takes one bounded step of a pass."""
        self._batch, self._now = batch, now
        if self.cursor.absent_since is None:
            self.cursor.absent_since = self._source.absent_since(now)
        if self._pass is None and self._client.clock.monotonic() >= self._due:
            self._pass = self._new_pass(queues) if self.cursor.until is None else self._resumed_pass(queues)
        if self._pass and next(self._pass, False):
            batch.more = True
        else:
            self._pass = None
        self.cursor.counts, self.cursor.births = dict(+self._counted.counts), self._counted.births

    def _new_pass(self, queues: list[Queue]) -> Iterator[bool]:
        cursor = self.cursor
        totals = read_totals(self._client, self._prefix, self._counted.workers())
        absent_since = cursor.absent_since
        if self._counted.follow(totals) and absent_since:
            self._gap(queues, absent_since, self._now)
        if absent_since and self._now - absent_since > USUAL_RESULT_TTL:
            self._gap(queues, absent_since, self._now - USUAL_RESULT_TTL)
        later: Counter[str] = Counter()
        failing = self._served_by_those_ahead(totals, FAILURES)
        succeeding = self._served_by_those_ahead(totals, SUCCESSES)
        if changed := self._changed(queues, failing | succeeding):
            # More may yet be recorded in the present millisecond.
            cursor.until = int(redis_time(self._client, self._prefix + b":queues") * 1000) - 1
            cursor.queue_ids = [queue.id for queue in changed]
            later = yield from self._count(changed, succeeding - failing)
        self._settle(queues, totals, later, absent_since)
        if absent_since is not None:
            cursor.absent_since = None

    def _resumed_pass(self, queues: list[Queue]) -> Iterator[bool]:
        """The jobs that it passes over may have run again since, so the next pass reads all."""
        yield from self._count([queue for queue in queues if queue.id in self.cursor.queue_ids], set())
        self._indexes.clear()

    def _served_by_those_ahead(self, totals: dict[str, WorkerTotals], kind: str) -> set[bytes]:
        ahead = (each for name, each in totals.items() if self._counted.behind(name, kind, each) > 0)
        return {stem for each in ahead for stem in each.stems}

    def _changed(self, queues: list[Queue], stems: set[bytes]) -> list[Queue]:
        """A worker may come and go unseen, so now and then the registries themselves are looked at."""
        ticks, known = self._client.clock.monotonic(), self._ends
        is_due = ticks >= self._all_due or self.cursor.absent_since is not None
        asked = [queue for queue in queues if is_due or queue.id not in known]
        keys = [key_of(queue, word, queue.stem) for queue in asked for word in _ENDED]
        commands = [each for key in keys for each in (("ZCARD", key), ("ZRANGE", key, -1, -1, "WITHSCORES"))]
        replies = [None if isinstance(e, WrongType) else e for e in allowed(self._client.each(commands))]
        self._ends = known | {queue.id: replies[4 * at : 4 * at + 4] for at, queue in enumerate(asked)}
        stems = stems | {job.queue.stem for job in self._recent}
        changed = [q for q in queues if q.stem in stems or self._ends[q.id] != known.get(q.id)]
        self._timer.note_look(ticks, is_busy=bool(changed))
        if is_due:
            self._all_due = ticks + (LONG_REST if self._timer.is_idle(ticks) else IDLE_REST)
        return changed

    def _count(self, queues: list[Queue], sound: set[bytes]) -> Generator[bool, None, Counter[str]]:
        """Counts the attempts up to the pass's time, and returns those after it, by their counters.

        `sound` names the queues whose workers have had only successes since the last pass.
        """
        cursor, later = self.cursor, Counter[str]()
        until, done = cursor.until or 0, key_bytes(cursor.last_place)
        found = [*self._recent, *(yield from self._new_jobs(queues, sound))]
        ids = {queue.id for queue in queues}
        by_place = {job.place: job for job in found if job.place > done and job.queue.id in ids}
        jobs, self._recent = [by_place[place] for place in sorted(by_place)], []
        while jobs:
            read = read_attempts(self._client, jobs[:JOBS_AT_ONCE], self._batch)
            for job, attempts in zip(jobs, read, strict=False):
                since = cursor.through.get(job.queue.id, 0)
                for recorded, run, by_a_worker in attempts:
                    if until - _SAME_SCORE < recorded < until + 60_000:
                        self._recent.append(job)
                    if recorded > until:
                        later[counter_of(run)] += by_a_worker
                    elif recorded > since:
                        self._batch.runs.append(run)
                        self._counted.counts[counter_of(run)] += by_a_worker
                        if not since and recorded < until - USUAL_RESULT_TTL * 1000:
                            # Failures are kept far longer than the successes that ran beside them.
                            self._gap([job.queue], 0, self._now - USUAL_RESULT_TTL)
                cursor.last_place = key_text(job.place)
            if jobs := jobs[len(read) :]:
                yield True
        through = cursor.through | {id: max(until, cursor.through.get(id, 0)) for id in ids}
        cursor.through = {id: at for id, at in through.items() if at > until - _REMEMBERED}
        cursor.until, cursor.queue_ids, cursor.last_place = None, [], ""
        return later

    def _new_jobs(self, queues: list[Queue], sound: set[bytes]) -> Generator[bool, None, list[ListedJob]]:
        """A job that waits for its retry is scheduled, so that registry is read unless nothing failed."""
        waiting = {}
        for queue in queues:
            for word in _ENDED if queue.stem in sound else (_SCHEDULED, *_ENDED):
                key = key_of(queue, word, queue.stem)
                update = self._indexes.setdefault(key, RegistryIndex(key)).update()
                waiting[update] = queue, next(update)
        jobs: list[ListedJob] = []
        listed = rounds = 0
        while waiting:
            some = list(islice(waiting.items(), REGISTRIES_AT_ONCE))
            replies = iter(allowed(self._client.each([each for _, (_, asked) in some for each in asked])))
            for update, (queue, asked) in some:
                own = list(islice(replies, len(asked)))
                del waiting[update]
                if any(isinstance(reply, WrongType) for reply in own):
                    self._batch.skip(WRONG_TYPE)
                    continue
                try:
                    waiting[update] = queue, update.send(own)
                except StopIteration as end:
                    listed += end.value.listed
                    jobs += self._jobs_among(queue, end.value)
            if (rounds := rounds + 1) % ROUNDS_AT_ONCE == 0:
                yield True
        if listed > LISTED_PER_SECOND:
            self._due = self._client.clock.monotonic() + listed / LISTED_PER_SECOND
        return jobs

    def _jobs_among(self, queue: Queue, new: NewMembers) -> list[ListedJob]:
        """Once a queue is followed, its workers' counters make up for members that are left out."""
        if new.too_long:
            self._batch.skip(TOO_LARGE, new.too_long)
        if not new.is_complete and queue.id not in self.cursor.through:
            self._gap([queue], 0, self._now)
        return [ListedJob(id, queue, score) for id, score in new.members]

    def _settle(
        self,
        queues: list[Queue],
        totals: dict[str, WorkerTotals],
        later: Counter[str],
        absent_since: float | None,
    ) -> None:
        """Counts the runs that left no record. A worker of a queue that is yet to be discovered waits."""
        ahead = self._served_by_those_ahead(totals, SUCCESSES) | self._served_by_those_ahead(totals, FAILURES)
        unknown = ahead - {queue.stem for queue in queues} if absent_since is None else set()
        if unknown:
            listed = members_of(self._client, self._prefix + b":queues") or set()
            unknown = {stem for stem in unknown if b"%b:queue:%b" % (self._prefix, stem) in listed}
        missed: dict[str, RunFigures] = defaultdict(RunFigures)
        for name, each in totals.items():
            own = [queue for queue in queues if queue.stem in each.stems]
            if not own or each.stems & unknown:
                continue
            ids = [queue.id for queue in own]
            succeeded = self._counted.settle(name, SUCCESSES, each, ids, later)
            retried = self._counted.settle(name, FAILURES, each, ids, later)
            if not (succeeded or retried):
                continue
            if absent_since is not None:
                self._gap(own, absent_since, self._now)
                continue
            missed[ids[0] if len(ids) == 1 else NO_QUEUE].merge(RunFigures(succeeded, retried=retried))
            if succeeded and len(ids) > 1:
                self._gap(own, self._now, self._now)
        self._batch.counts += [RunCount(id, NO_TYPE, self._now, figures) for id, figures in missed.items()]

    def _gap(self, queues: list[Queue], start: float, end: float) -> None:
        gaps = (RunGap(queue.id, start, end) for queue in queues)
        self._batch.gaps += [gap for gap in gaps if gap not in self._batch.gaps]
