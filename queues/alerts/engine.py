"""Judging each sample of one server, and recording what begins and ends."""

import json
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from queues.alerts.rules import Facts, Verdict, own_rules, rules_for
from queues.alerts.state import AlertState, advance
from queues.alerts.wording import announce, link_to
from queues.broker.client import Client
from queues.config.alerts import DEFAULT_ROUTE
from queues.config.schema import Settings
from queues.model.queue import State
from queues.model.sample import Concern, Reading, Sample
from queues.monitor.recorder import Recorder
from queues.monitor.tracker import Tracker
from queues.monitor.vitals import memory_words
from queues.store import Store
from queues.store.alerts import Alert, AlertRecords, Phase, Transition
from queues.store.notices import NoticeKind

UNREACHABLE_POLLS = 3


@dataclass(frozen=True, slots=True)
class Case:
    """One rule's verdict on one queue, or on the server."""

    reading: Reading | None
    rule_id: str
    verdict: Verdict
    describe: Callable[[], str]
    wait: float = 0
    routes: tuple[str, ...] = (DEFAULT_ROUTE,)
    remind: float | None = None
    state: State | None = None

    @property
    def queue_id(self) -> str:
        return self.reading.id if self.reading else ""


def cases(settings: Settings, records: AlertRecords, sample: Sample, tracker: Tracker) -> Iterator[Case]:
    down = Verdict.BROKEN if sample.error else Verdict.CLEAR
    yield Case(
        None, "unreachable", down, lambda: sample.error or "unreachable", UNREACHABLE_POLLS * settings.poll
    )
    vitals, memory = sample.vitals, Verdict.UNKNOWN
    if vitals:
        share = vitals.used / vitals.limit if vitals.limit else 0
        over = share - settings.memory_alert
        memory = Verdict.NEAR if over > -0.05 else Verdict.CLEAR
        if over >= 0:
            memory = Verdict.BROKEN
    yield Case(None, "memory", memory, lambda: f"memory at {memory_words(vitals)}" if vitals else "memory")
    own = own_rules(settings, records)
    for reading in sample.readings:
        facts = Facts.of(reading, partial(tracker.floors, reading, now=sample.at))
        for rule in rules_for(reading, own):
            verdict = Verdict.UNKNOWN if sample.error else rule.judge(facts)
            remind = rule.config.remind if rule.config else None
            yield Case(
                reading,
                rule.id,
                verdict,
                partial(rule.describe, facts),
                rule.wait,
                tuple(rule.routes),
                remind,
                rule.state,
            )


class Engine:
    """Alerts live in the store, so another worker goes on where this one stops."""

    def __init__(self, settings: Settings, records: AlertRecords, client: Client) -> None:
        self._settings, self._records, self._client = settings, records, client
        self._states: dict[str, AlertState] = {}

    def judge(self, sample: Sample, tracker: Tracker) -> dict[str, dict[str, Concern]]:
        now, mutes = sample.at, self._records.mutes(sample.at)
        open_ = {(alert.queue_id, alert.rule_id): alert for alert in self._records.open(self._client.id)}
        transitions, states = [], {}
        concerns: dict[str, dict[str, Concern]] = {}
        for case in cases(self._settings, self._records, sample, tracker):
            before = open_.pop((case.queue_id, case.rule_id), None)
            if before is None and case.verdict is not Verdict.BROKEN:
                continue
            state = (
                self._states.get(before.id, AlertState(Phase(before.status), before.since))
                if before
                else None
            )
            state = advance(state, case.verdict, now, case.wait, self._settings.poll)
            if state is None:
                transitions.append(Transition(before, None))
                continue
            alert = before or self._open(case, now)
            transition = self._move(before, alert, state.phase, case, now, alert.scope in mutes)
            if transition.after != before:
                transitions.append(transition)
            states[alert.id] = state
            if state.phase is Phase.FIRING:
                text = case.describe() if case.verdict >= Verdict.HOLDING else alert.summary
                text = f"recovering from: {text}" if case.verdict <= Verdict.NEAR else text
                concerns.setdefault(case.queue_id, {})[case.rule_id] = Concern(text, alert.fired_at or now)
        for alert in open_.values():
            # Its rule or its queue is no more.
            case = Case(None, alert.rule_id, Verdict.CLEAR, str)
            ended = self._move(alert, alert, Phase.RESOLVED, case, now, False)
            transitions.append(ended if alert.status == Phase.FIRING else Transition(alert, None))
        self._records.apply(transitions)
        self._states = states
        return concerns

    def _open(self, case: Case, now: float) -> Alert:
        return Alert(
            id=secrets.token_hex(8),
            open_key=f"{self._client.id}:{case.queue_id}:{case.rule_id}",
            server_id=self._client.id,
            server=self._client.name,
            queue_id=case.queue_id,
            queue=case.reading.name if case.reading else None,
            layout=case.reading.layout if case.reading else None,
            rule_id=case.rule_id,
            routes=json.dumps(case.routes),
            status=Phase.PENDING,
            since=now,
            summary=case.describe(),
        )

    def _move(
        self, before: Alert | None, alert: Alert, phase: Phase, case: Case, now: float, muted: bool
    ) -> Transition:
        kind = None
        if phase is Phase.RESOLVED:
            alert = replace(alert, status=phase, open_key=None, resolved_at=now)
            # Whoever heard of the trouble hears of its end, muted or not.
            kind = NoticeKind.RESOLVED if alert.announced_at else None
        elif phase is Phase.FIRING:
            if alert.status == Phase.PENDING:
                alert = replace(alert, status=phase, fired_at=now, summary=case.describe())
            remind = case.remind or self._settings.notify.remind
            due = alert.announced_at is None or (remind and now - alert.announced_at >= remind)
            if due and not muted and case.verdict >= Verdict.HOLDING:
                kind = NoticeKind.REMINDER if alert.announced_at else NoticeKind.FIRING
                alert = replace(alert, announced_at=now, routes=json.dumps(case.routes))
        if kind is None:
            return Transition(before, alert)
        text = alert.summary if kind is NoticeKind.RESOLVED else case.describe()
        link = link_to(alert, case.state, self._settings.base_url)
        return Transition(before, alert, announce(kind, alert, text, case.reading, link, now))


def judging_recorder(settings: Settings, store: Store, client: Client) -> Recorder:
    """A recorder that applies the alert rules to each sample."""
    return Recorder(settings, store, client, Engine(settings, store.alerts, client).judge)
