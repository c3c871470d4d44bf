"""Celery's runs, from the heartbeats, results and task events that its workers publish."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from queues import codec
from queues.broker.subscription import MissedTime, Publication, Subscription, buffers_without_limit
from queues.errors import Problem
from queues.layouts.celery.callbacks import SeenCallbacks
from queues.layouts.celery.connections import WorkerConnections
from queues.layouts.celery.event_switch import EventKeeper
from queues.layouts.celery.events import CHANNEL, HUGE, MALFORMED, UnusableEvent, payload_of
from queues.layouts.celery.held import Held
from queues.layouts.celery.levels import Levels
from queues.layouts.celery.lone_results import LoneResults
from queues.layouts.celery.placement import Placements
from queues.layouts.celery.reporter import RunReporter
from queues.layouts.celery.result_places import ResultPlace, ResultPlaces
from queues.layouts.celery.results import RESULT
from queues.layouts.celery.roster import HeardRoster, WorkerCounts
from queues.layouts.celery.routes import RouteReader
from queues.layouts.celery.tasks import TaskAttempt, Tasks, add_result
from queues.layouts.celery.workers import SETTLE, Beat, Workers
from queues.layouts.runs import RunContext, RunSource
from queues.loops import logging_failure
from queues.messages.mask import Mask
from queues.model.keys import key_bytes, key_text
from queues.model.queue import Queue, State
from queues.model.run import NO_QUEUE, RunBatch, RunCoverage, RunGap
from queues.model.worker import Worker

MESSAGES_A_BATCH, RUNS_A_BATCH = 2000, 5000
LARGEST_EVENTS, LARGEST_RESULT = 1_000_000, 65_536
_RESULTS, _ALL_HEARTBEATS = b"*" + RESULT + b"*", b"*.celeryev/worker.heartbea[t]"
_FIRST_BEAT = 60
"""Seconds after a start or an outage within which a worker that was running is first heard."""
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
        self._client, self._learn = context.client, context.learn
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
        self._levels = remembered.levels
        known = (ResultPlace(database, key_bytes(prefix)) for database, prefix in remembered.places)
        places = ResultPlaces(self._client, known)
        self._tasks, self._workers = Tasks(), Workers(self._client.clock.now())
        self._reporter = RunReporter(self._tasks, self._workers, self._levels, set(remembered.placed))
        self._results = LoneResults(context, places, self._tasks, self._workers, self._reporter)
        self._connections = WorkerConnections(self._client, self._workers)
        self._keepers: dict[bytes, EventKeeper] = {}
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
        self._learn(self._client.state(SeenCallbacks).discovered_keys())
        self._results.note_held_ids(queues)
        heard_through = self._hear_all(batch, now)
        self._keep_events_on(queues, now)
        self._results.settle(queues, heard_through, batch)
        routes = self._client.state(RouteReader).routes
        placements = Placements(queues, routes, self._workers, self._settings, set(self._keepers))
        self._reporter.report(placements, heard_through, batch)
        batch.workers = self._listed_workers(queues, placements, heard_through)
        batch.coverage = self._coverage(queues, placements)
        batch.cursors = {"state": self._cursor(heard_through)}
        return batch

    def _hear_all(self, batch: RunBatch, now: float) -> float:
        """Returns the time up to which everything has been heard."""
        before = len(self._reporter.unplaced)
        for _ in range(MESSAGES_A_BATCH // 100):
            messages = self._subscription.take(100)
            for message in messages:
                try:
                    self._hear(message, batch)
                except UnusableEvent as unusable:
                    batch.skip(*unusable.args)
            if len(messages) < 100:
                return max(now, self._client.clock.now())
            if len(self._reporter.unplaced) - before >= RUNS_A_BATCH:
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
            self._results.hear(message)
        elif channel := CHANNEL.fullmatch(message.channel):
            if int(channel["database"]) != self._client.database:
                self._results.others_heard_at = message.at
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
                self._reporter.arrivals.append(sent)
        elif kind.startswith("task-"):
            if ended := self._tasks.hear_event(prefix, event, at):
                attempt, result = ended
                if result:
                    add_result(attempt, result)
                    self._results.places.note_own(result)
                self._reporter.count(attempt)
            if kind == "task-started" or (ended and ended[0].was_accepted):
                self._workers.note_task(prefix, event, -1 if ended else 1)
        elif kind in ("worker-heartbeat", "worker-online", "worker-offline"):
            if self._workers.hear(prefix, event, at):
                start, end = self._outage
                batch.gaps.append(RunGap(NO_QUEUE, start if at - end < _FIRST_BEAT else at, at))
            self._levels.heard = True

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
        self._reporter.update_placed(queues, placements)
        warning = _UNLIMITED if self._limit_is_off else None
        read_only = {queue.prefix for queue in queues if queue.read_only}
        cases = {
            queue.id: (
                queue.id in self._reporter.placed,
                queue.prefix in self._keepers,
                queue.prefix not in read_only,
            )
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
        waiting = [
            each.at if isinstance(each, Beat) else each.heard_at for each in self._reporter.unplaced[:1]
        ]
        through = min(heard_through, self._tasks.unsettled_since, self._workers.unsettled_since, *waiting)
        places = [(database, key_text(prefix)) for database, prefix in self._results.places.known]
        return codec.dump(_CeleryCursor(through, self._levels, places, sorted(self._reporter.placed)))
