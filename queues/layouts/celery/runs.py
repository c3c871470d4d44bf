"""Celery's runs, from the heartbeats, results and task events that its workers publish."""

from collections import Counter, OrderedDict, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile
from math import inf
from typing import Any

from queues import codec
from queues.broker.subscription import MissedTime, Publication, Subscription, buffers_without_limit
from queues.errors import Problem
from queues.layouts.celery.connections import WorkerConnections
from queues.layouts.celery.event_switch import EventKeeper
from queues.layouts.celery.events import CHANNEL, HUGE, MALFORMED, UnusableEvent, payload_of, text
from queues.layouts.celery.held import Held
from queues.layouts.celery.levels import Levels, RunSign
from queues.layouts.celery.placement import Placement, Placements
from queues.layouts.celery.result_places import ResultPlace, ResultPlaces
from queues.layouts.celery.results import RESULT, HeardResult, heard_result, results_key
from queues.layouts.celery.roster import HeardRoster, WorkerCounts
from queues.layouts.celery.routes import RouteReader
from queues.layouts.celery.tasks import RESULT_WAIT, TaskAttempt, Tasks, add_result
from queues.layouts.celery.workers import FORGET_AFTER, SETTLE, Beat, Workers
from queues.layouts.runs import RunContext, RunSource
from queues.loops import logging_failure
from queues.messages.mask import Mask
from queues.model.keys import key_bytes, key_text
from queues.model.queue import Queue, State
from queues.model.run import (
    NO_QUEUE,
    NO_TYPE,
    Run,
    RunBatch,
    RunCount,
    RunCoverage,
    RunFigures,
    RunGap,
    RunOutcome,
)
from queues.model.worker import Worker

MESSAGES_A_BATCH, RUNS_A_BATCH = 2000, 5000
MOST_UNPLACED, MOST_DOUBTFUL, MOST_SEEN = 20_000, 20_000, 20_000
LARGEST_EVENTS, LARGEST_RESULT = 1_000_000, 65_536
_RESULTS, _ALL_HEARTBEATS = b"*" + RESULT + b"*", b"*.celeryev/worker.heartbea[t]"
_FIRST_BEAT = 60
"""Seconds after a start or an outage within which a worker that was running is first heard."""
_COPY_WITHIN = 0.25
"""Seconds within which Celery copies a failure to the later tasks of its chain."""
_DOUBTFUL_FOR = 300
"""Seconds. With many busy workers, it takes a while until heartbeats show a run that is left over."""
_GAP_EVERY, _MOST_CAUSES = 30, 200
_UNLIMITED = (
    "This Redis has no client-output-buffer-limit for pubsub. Set one, or a qdeck that is suspended "
    "would make it keep every event."
)


@dataclass
class _CeleryCursor:
    """The source's one cursor."""

    through: float = 0
    """All that was heard before this time is stored."""
    levels: Levels = field(default_factory=Levels)
    places: list[tuple[int, str]] = field(default_factory=list)
    placed: list[str] = field(default_factory=list)
    """The ids of the queues whose runs can be told from those of others."""


class CeleryRuns(RunSource):
    def __init__(self, context: RunContext) -> None:
        self._context, self._client = context, context.client
        self._settings = context.settings.for_server(context.client.name)
        self._mask = Mask(context.settings.mask)
        self._may_ask = not (context.settings.read_only or context.client.read_only)
        patterns = {
            b"*/%d.celeryev*" % self._client.database: LARGEST_EVENTS,
            _RESULTS: LARGEST_RESULT,
            _ALL_HEARTBEATS: 0,
        }
        stored = context.cursors.get("state")
        remembered = codec.load(_CeleryCursor, stored) if stored else _CeleryCursor()
        self._levels, self._placed = remembered.levels, set(remembered.placed)
        known = (ResultPlace(database, key_bytes(prefix)) for database, prefix in remembered.places)
        self._places = ResultPlaces(self._client, known)
        self._tasks, self._workers = Tasks(), Workers(self._client.clock.now())
        self._connections = WorkerConnections(self._client, self._workers)
        self._keepers: dict[bytes, EventKeeper] = {}
        self._unplaced: list[TaskAttempt | Beat] = []
        self._arrivals: list[TaskAttempt] = []
        self._doubtful: deque[TaskAttempt] = deque(maxlen=MOST_DOUBTFUL)
        """Results that count only where a heartbeat has a run that nothing else accounts for."""
        self._seen_ids: OrderedDict[str, None] = OrderedDict()
        self._failed_at: dict[int, float] = {}
        """By the hash of a failure's cause."""
        self._others_heard_at = -inf
        self._gap_at: dict[str, float] = {}
        self._limit_is_off: bool | None = None
        self._subscription = Subscription(self._client, patterns)
        self._outage = MissedTime(remembered.through, self._client.clock.now())
        self._gaps = [RunGap(NO_QUEUE, *self._outage)] if stored else []

    def close(self) -> None:
        self._subscription.close()

    def read(self, queues: Sequence[Queue], now: float) -> RunBatch:
        queues = [queue for queue in queues if State.WAITING in queue.bins]
        batch = RunBatch(gaps=self._gaps)
        self._gaps = []
        self._note_held_ids(queues)
        heard_through = self._hear_all(batch, now)
        self._keep_events_on(queues, now)
        self._settle(queues, heard_through, batch)
        routes = self._client.state(RouteReader).routes
        placements = Placements(queues, routes, self._workers, self._settings, set(self._keepers))
        self._report(placements, heard_through, batch)
        batch.workers = self._listed_workers(queues, placements, heard_through)
        batch.coverage = self._coverage(queues, placements)
        batch.cursors = {"state": self._cursor(heard_through)}
        return batch

    def _note_held_ids(self, queues: Sequence[Queue]) -> None:
        """The sampler reads what workers hold. Those ids show where results go, with no task events."""
        for prefix in {queue.prefix for queue in queues}:
            self._seen_ids.update(dict.fromkeys(self._client.state(Held, prefix).take_ids()))
        while len(self._seen_ids) > MOST_SEEN:
            self._seen_ids.popitem(last=False)

    def _hear_all(self, batch: RunBatch, now: float) -> float:
        """Returns the time up to which everything has been heard."""
        before = len(self._unplaced)
        for _ in range(MESSAGES_A_BATCH // 100):
            messages = self._subscription.take(100)
            for message in messages:
                try:
                    self._hear(message, batch)
                except UnusableEvent as unusable:
                    batch.skip(*unusable.args)
            if len(messages) < 100:
                return max(now, self._client.clock.now())
            if len(self._unplaced) - before >= RUNS_A_BATCH:
                break
        batch.more = True
        return message.end if isinstance(message, MissedTime) else message.at

    def _hear(self, message: Publication | MissedTime, batch: RunBatch) -> None:
        if isinstance(message, MissedTime):
            self._outage = message
            self._workers.start_again(message.end)
            self._connections.start_again()
            batch.gaps.append(RunGap(NO_QUEUE, *message))
        elif message.pattern == _RESULTS:
            self._hear_result(message)
        elif channel := CHANNEL.fullmatch(message.channel):
            if int(channel["database"]) != self._client.database:
                self._others_heard_at = message.at
            elif message.pattern != _ALL_HEARTBEATS:
                self._hear_events(channel["prefix"], message, batch)

    def _hear_events(self, prefix: bytes, message: Publication, batch: RunBatch) -> None:
        if message.cut:
            raise UnusableEvent(HUGE)
        payload = payload_of(message.body)
        events = payload if isinstance(payload, list) else [payload]
        if events and isinstance(events[0], dict) and b"/task" in message.channel:
            for worker in self._workers.named(prefix, str(events[0].get("hostname"))):
                worker.note_events(message.at)
        for event in events:
            try:
                self._hear_event(prefix, event, message.at, batch)
            except UnusableEvent as unusable:
                batch.skip(*unusable.args)

    def _hear_event(self, prefix: bytes, event: Any, at: float, batch: RunBatch) -> None:
        if not isinstance(event, dict) or not isinstance(kind := event.get("type"), str):
            raise UnusableEvent(MALFORMED)
        if kind == "task-sent":
            sent = self._tasks.hear_sent(prefix, event, at)
            if not sent.retries:
                self._arrivals.append(sent)
        elif kind.startswith("task-"):
            if ended := self._tasks.hear_event(prefix, event, at):
                attempt, result = ended
                if result:
                    add_result(attempt, result)
                    self._places.note_own(result)
                self._count(attempt)
            if kind == "task-started" or (ended and ended[0].was_accepted):
                self._workers.note_task(prefix, event, -1 if ended else 1)
        elif kind in ("worker-heartbeat", "worker-online", "worker-offline"):
            if self._workers.hear(prefix, event, at):
                start, end = self._outage
                batch.gaps.append(RunGap(NO_QUEUE, start if at - end < _FIRST_BEAT else at, at))
            self._levels.heard = True

    def _hear_result(self, message: Publication) -> None:
        if result := heard_result(message):
            if result.outcome is RunOutcome.FAILED:
                cause = hash(result.cause)
                result.repeats_failure = result.at - self._failed_at.pop(cause, -inf) < _COPY_WITHIN
                self._failed_at[cause] = result.at
                if len(self._failed_at) > _MOST_CAUSES:
                    del self._failed_at[next(iter(self._failed_at))]
            self._tasks.hear_result(result)

    def _count(self, attempt: TaskAttempt) -> None:
        if attempt.was_accepted:
            self._workers.counted(attempt.worker, attempt.heard_at, attempt.ended_at)
        self._unplaced.append(attempt)

    def _keep_events_on(self, queues: Sequence[Queue], now: float) -> None:
        """Nothing is sent unless an operator has asked, and all that application's queues are writable."""
        wanted = {queue.prefix for queue in queues if queue.keeps_events_on and self._may_ask}
        wanted -= {queue.prefix for queue in queues if queue.read_only}
        self._keepers = {
            prefix: self._keepers.get(prefix) or EventKeeper(self._client, prefix, self._workers, self._tasks)
            for prefix in wanted
        }
        for keeper in self._keepers.values():
            with logging_failure("keeping Celery's task events on"):
                keeper.turn(now)

    def _settle(self, queues: Sequence[Queue], now: float, batch: RunBatch) -> None:
        """Counts the results that no event has followed, and then what only heartbeats have told."""
        lone = self._tasks.lone_results(now)
        seen = {each.key for each in lone if self._is_seen_here(each, queues)}
        for result in lone:
            if result.key in seen:
                self._places.note_own(result)
        own = set()
        try:
            self._learn(self._places.search(now))
            if queues or not self._other_databases():
                own = self._places.own_among([each for each in lone if each.key not in seen])
        except Problem:
            if lone:
                batch.gaps.append(RunGap(NO_QUEUE, lone[0].at, now))
        for result in lone:
            if (result.key not in seen and result.key not in own) or result.is_of_no_run:
                self._tasks.drop(result)
            elif result.key not in seen and self._is_doubtful(result):
                self._doubtful.append(self._tasks.end_by_result(result))
            else:
                self._count(self._tasks.end_by_result(result))
        for beat in self._workers.settle(now):
            results = self._take_doubtful(beat)
            self._unplaced += results
            if len(results) < beat.runs:
                self._unplaced.append(beat._replace(runs=beat.runs - len(results)))
        while self._doubtful and now - self._doubtful[0].heard_at > _DOUBTFUL_FOR:
            self._doubtful.popleft()

    def _take_doubtful(self, beat: Beat) -> list[TaskAttempt]:
        """Returns results for a heartbeat's untold runs, but none that an event would have told."""
        worker = beat.worker
        earlier = takewhile(lambda each: each.heard_at <= beat.at, self._doubtful)
        possible = (
            each for each in earlier if not worker.events_from <= each.heard_at <= worker.events_until
        )
        taken = list(islice(possible, beat.runs))
        for each in taken:
            self._doubtful.remove(each)
        return taken

    def _is_seen_here(self, result: HeardResult, queues: Sequence[Queue]) -> bool:
        if result.id in self._seen_ids or self._tasks.knows(result.id):
            return True
        if not result.is_extended or result.at - self._others_heard_at < FORGET_AFTER:
            return False
        worker, route = (
            text(result.fields.get("worker")) or "",
            (text(result.fields.get("queue")) or "").encode(),
        )
        return any(queue.stem == route and self._workers.named(queue.prefix, worker) for queue in queues)

    def _is_doubtful(self, result: HeardResult) -> bool:
        """Applications may share a database of results, and a failure is copied to the rest of its chain."""
        if result.at - self._others_heard_at < FORGET_AFTER:
            return True
        return result.repeats_failure and not result.is_extended and self._workers.any_counts(result.at)

    def _other_databases(self) -> set[int]:
        """Returns the databases of this Redis that the config names as servers of their own."""
        servers = self._context.settings.servers
        return {each for server in servers if (each := self._client.other_database(server)) is not None}

    def _learn(self, places: Sequence[ResultPlace]) -> None:
        watched = {self._client.database, *self._other_databases()} if places else set()
        self._context.learn([results_key(prefix, each) for each, prefix in places if each not in watched])

    def _report(self, placements: Placements, now: float, batch: RunBatch) -> None:
        """Moves to the batch whatever has its queue, or cannot wait for it any longer."""
        sends = RunSign.SENT in self._levels.present or bool(self._arrivals)
        unplaced, self._unplaced = self._unplaced, []
        for at, each in enumerate(unplaced):
            if isinstance(each, Beat):
                heard_at, place = each.at, placements.of(each.worker.prefix, each.worker.name, None)
                wait = place.wait
            else:
                sent = self._tasks.sent(each)
                route = each.route or (sent.route if sent else None)
                heard_at, place = each.heard_at, placements.of(each.prefix, each.worker, route)
                # A producer sends its event after the task, so that of a quick task may come last.
                wait = max(place.wait, RESULT_WAIT if sends and each.by_event and not sent else 0)
            if 0 <= now - heard_at < wait and len(unplaced) - at <= MOST_UNPLACED:
                self._unplaced.append(each)
            elif place.queue_id is not None:
                self._note_placement(place, heard_at, batch)
                self._add(each, place.queue_id, batch)
        self._report_arrivals(placements, now, batch)

    def _add(self, ended: TaskAttempt | Beat, queue_id: str, batch: RunBatch) -> None:
        if isinstance(ended, Beat):
            self._levels.note(RunSign.HEARTBEAT, ended.at)
            self._levels.note(RunSign.NOT_SENT, ended.at)
            batch.counts.append(RunCount(queue_id, NO_TYPE, ended.at, RunFigures(unknown=ended.runs)))
            return
        sent = self._tasks.sent(ended)
        self._tasks.forget_sent(ended)
        by_result = RunSign.NAMED_RESULT if ended.name else RunSign.RESULT
        self._levels.note(RunSign.EVENT if ended.by_event else by_result, ended.heard_at)
        if not sent:
            self._levels.note(RunSign.NOT_SENT, ended.heard_at)
        batch.runs.append(
            Run(
                queue_id,
                ended.name,
                ended.id,
                ended.outcome,
                ended.ended_at,
                ended.run_seconds,
                ended.wait(sent.at if sent else None),
                ended.worker,
                ended.error,
                ended.data,
                ended.result,
            )
        )

    def _report_arrivals(self, placements: Placements, now: float, batch: RunBatch) -> None:
        arrivals, self._arrivals = self._arrivals, []
        counts: Counter[tuple[str, str, int]] = Counter()
        for at, each in enumerate(arrivals):
            place = placements.of(each.prefix, None, each.route)
            self._levels.note(RunSign.SENT, each.heard_at)
            if 0 <= now - each.heard_at < place.wait and len(arrivals) - at <= MOST_UNPLACED:
                self._arrivals.append(each)
            elif place.queue_id is not None:
                counts[place.queue_id, each.name, int(each.heard_at)] += 1
        batch.counts += [RunCount(*key, RunFigures(arrived=count)) for key, count in counts.items()]

    def _note_placement(self, place: Placement, at: float, batch: RunBatch) -> None:
        """A run with no queue makes a lower bound of the figures of each queue that it may belong to."""
        if place.queue_id:
            self._placed.add(place.queue_id)
            return
        self._levels.note(RunSign.NO_QUEUE, at)
        for id in place.candidates & self._placed:
            if not 0 <= at - self._gap_at.get(id, -inf) < _GAP_EVERY:
                self._gap_at[id] = at
                batch.gaps.append(RunGap(id, at, at))

    def _listed_workers(self, queues: Sequence[Queue], placements: Placements, now: float) -> list[Worker]:
        self._connections.find_gone(now)
        running = self._tasks.running()
        for attempt in running:
            if attempt.route is None and (sent := self._tasks.sent(attempt)):
                attempt.route = sent.route
        self._route_stranded(running)
        asked = [prefix for prefix, keeper in self._keepers.items() if now - keeper.asking_since >= SETTLE]
        roster = HeardRoster(self._workers, queues, placements, self._mask, now)
        return roster.listed(running, self._client.state(WorkerCounts), self._connections.most_workers, asked)

    def _route_stranded(self, running: Sequence[TaskAttempt]) -> None:
        """With acks_late, a gone worker's task is still among the held messages, which name its queue."""
        gone = {
            (each.prefix, each.name) for each in self._workers.listed(self._client.clock.now()) if each.gone
        }
        stranded = {
            each.id: each for each in running if not each.route and (each.prefix, each.worker) in gone
        }
        for prefix in {each.prefix for each in stranded.values()}:
            for held in list(self._client.state(Held, prefix).known.values()):
                if held.id in stranded:
                    stranded[held.id].route = key_text(held.queue)

    def _coverage(self, queues: Sequence[Queue], placements: Placements) -> dict[str, RunCoverage]:
        ids = {queue.id for queue in queues}
        if refusal := self._subscription.refusal:
            note = f"qdeck cannot listen to Celery's workers. {refusal}"
            return dict.fromkeys([NO_QUEUE, *ids], RunCoverage(counts=False, note=note))
        if self._limit_is_off is None:
            with suppress(Problem):
                self._limit_is_off = buffers_without_limit(self._client)
        present = self._levels.present
        if present and RunSign.NO_QUEUE not in present and not self._unplaced:
            self._placed |= ids
        self._placed |= {
            placements.of(prefix, None, None).queue_id or "" for prefix in {q.prefix for q in queues}
        }
        self._placed &= ids
        warning = _UNLIMITED if self._limit_is_off else None
        read_only = {queue.prefix for queue in queues if queue.read_only}
        cases = {
            queue.id: (queue.id in self._placed, queue.prefix in self._keepers, queue.prefix not in read_only)
            for queue in queues
        }
        cases[NO_QUEUE] = (True, bool(self._keepers), bool(queues) and not read_only)
        coverages = {
            (placed, kept_on, writable): self._levels.coverage(
                placed=placed, kept_on=kept_on, may_ask=self._may_ask and writable, warning=warning
            )
            for placed, kept_on, writable in set(cases.values())
        }
        return {id: coverages[case] for id, case in cases.items()}

    def _cursor(self, heard_through: float) -> str:
        """What is still in memory is lost at a restart, so the gap starts with the oldest of it."""
        waiting = [each.at if isinstance(each, Beat) else each.heard_at for each in self._unplaced[:1]]
        through = min(heard_through, self._tasks.unsettled_since, self._workers.unsettled_since, *waiting)
        places = [(database, key_text(prefix)) for database, prefix in self._places.known]
        return codec.dump(_CeleryCursor(through, self._levels, places, sorted(self._placed)))
