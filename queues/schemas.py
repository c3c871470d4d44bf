"""The JSON that the API answers and the command line prints. Scripts rely on these names."""

from dataclasses import replace
from typing import Self

from pydantic import BaseModel, Field

from queues.browse.breakdown import Grouping
from queues.browse.piles import Cause
from queues.browse.selection import Listing
from queues.cursors import Cipher
from queues.model.queue import State
from queues.model.sample import Reading
from queues.monitor.history import Chart
from queues.monitor.overview import SHOWN_STATES, Overview
from queues.monitor.service import Mark
from queues.store.alerts import Alert, Phase
from queues.store.operations import Operation, Status


class Counts(BaseModel):
    waiting: int | None
    delayed: int | None
    active: int | None
    dead: int | None


class QueueSchema(BaseModel):
    server: str
    name: str
    layout: str
    counts: Counts = Field(description="A count that is unknown or does not apply is null.")
    overdue: int | None = Field(description="Delayed messages whose time has passed.")
    not_kept: list[State] = Field(description="States that the framework does not keep in Redis.")
    done: int | None = Field(description="A stream's entries, or a framework's finished jobs.")
    workers: int | None
    paused: bool
    oldest_age_seconds: float | None
    oldest_age_is_lower_bound: bool = Field(
        description="The message has no time; this is its time at the head."
    )
    net_per_minute: float | None = Field(description="The change of the backlog, less operators' doing.")
    error: str | None

    @classmethod
    def of(cls, reading: Reading, server_error: str | None) -> Self:
        counts, trend = ({}, None) if server_error else (reading.counts, reading.trend)
        return cls(
            server=reading.server,
            name=reading.name,
            layout=reading.layout,
            counts=Counts(**{state: counts.get(state) for state in SHOWN_STATES}),
            overdue=None if server_error else reading.overdue,
            not_kept=list(reading.elsewhere),
            done=counts.get(State.DONE),
            workers=None if server_error else reading.workers,
            paused=reading.paused,
            oldest_age_seconds=trend.oldest if trend else None,
            oldest_age_is_lower_bound=bool(trend and trend.oldest is not None and not trend.oldest_exact),
            net_per_minute=trend.rate if trend else None,
            error=server_error or reading.error,
        )


class ServerSchema(BaseModel):
    name: str
    sampled_at: float | None
    error: str | None


class QueuesSchema(BaseModel):
    sampled_at: float | None = Field(description="Unix time of the oldest of the servers' last good samples.")
    servers: list[ServerSchema]
    queues: list[QueueSchema]

    @classmethod
    def of(cls, overview: Overview) -> Self:
        samples = overview.samples
        return cls(
            sampled_at=overview.sampled_at,
            servers=[
                ServerSchema(name=name, sampled_at=s.good_at, error=s.error) for name, s in samples.items()
            ],
            queues=[
                QueueSchema.of(each, sample.error) for sample in samples.values() for each in sample.readings
            ],
        )


class MessageSchema(BaseModel):
    ref: str
    preview: str
    size: int
    id: str | None
    kind: str | None
    error: str | None
    time: float | None = Field(description="When it was sent, died or is due, as Unix time.")
    score: str | None


class MessagesSchema(BaseModel):
    messages: list[MessageSchema]
    cursor: str | None
    untimed: int = Field(
        description="Read for this page, and left out by `since` or `until` for having no time."
    )

    @classmethod
    def of(cls, listing: Listing, cipher: Cipher) -> Self:
        messages = [
            MessageSchema(
                ref=cipher.ref_token(each.ref),
                preview=each.preview,
                size=len(each.body),
                error=each.error,
                id=each.id,
                kind=each.kind,
                time=each.time,
                score=each.ref.score,
            )
            for each in listing.messages
        ]
        cursor = cipher.token(listing.cursor) if listing.cursor else None
        return cls(messages=messages, cursor=cursor, untimed=listing.untimed)


class CausesSchema(BaseModel):
    causes: list[Cause] = Field(description="Largest first.")
    others: int = Field(description="Messages whose causes came after the first 500.")
    untimed: int = Field(description="Messages left out by `since` or `until` for having no time.")
    complete: bool = Field(description="False while counting goes on: ask again.")

    @classmethod
    def of(cls, grouping: Grouping, cipher: Cipher) -> Self:
        return cls(
            causes=[replace(each, ref=cipher.encrypt(each.ref)) for each in grouping.largest_first],
            others=grouping.others,
            untimed=grouping.untimed,
            complete=grouping.cursor is None,
        )


class OperationSchema(BaseModel):
    id: str
    status: Status
    changed: int
    gone: int = Field(description="Selected messages that somebody else had taken first.")
    refused: int = Field(description="Selected messages that were left in place; `note` says why.")
    total: int | None
    note: str | None
    action: str
    server: str
    queue: str
    state: str
    summary: str
    actor: str
    started_at: float
    ended_at: float | None
    undoable: bool
    followed: int | None = Field(description="How many requeued dead letters are watched for.")
    returned: int | None = Field(description="How many of those have come back dead.")

    @classmethod
    def of(cls, operation: Operation) -> Self:
        return cls.model_validate(operation, from_attributes=True)


class OperationsSchema(BaseModel):
    operations: list[OperationSchema]


class PointSchema(Counts):
    at: int


class HistorySchema(BaseModel):
    step: int = Field(description="Each point has the highest counts in so many seconds.")
    points: list[PointSchema] = Field(description="Oldest first. A point with no counts starts a gap.")
    marks: list[Mark]

    @classmethod
    def of(cls, chart: Chart, marks: list[Mark]) -> Self:
        points = [PointSchema.model_validate(point, from_attributes=True) for point in chart.points]
        return cls(step=chart.step, points=points, marks=marks)


class AlertSchema(BaseModel):
    server: str
    queue: str | None = Field(description="Null for an alert about the server.")
    layout: str | None
    status: Phase
    since: float = Field(description="When it came into this status.")
    fired_at: float | None
    summary: str


class AlertsSchema(BaseModel):
    alerts: list[AlertSchema]

    @classmethod
    def of(cls, alerts: list[Alert]) -> Self:
        return cls(
            alerts=[
                AlertSchema.model_validate(vars(each) | {"since": each.resolved_at or each.fired_at})
                for each in alerts
                if each.fired_at
            ]
        )


class ErrorSchema(BaseModel):
    error: str
