"""The JSON that the API answers and the command line prints. Scripts rely on these names."""

from typing import Self

from pydantic import BaseModel, Field

from queues import codec
from queues.messages.showing import one_line, preview
from queues.monitor.overview import SHOWN_STATES, Overview
from queues.operations.browsing import Listing
from queues.store.operations import Operation, Status


class Counts(BaseModel):
    waiting: int | None
    delayed: int | None
    active: int | None
    dead: int | None


class QueueAnswer(BaseModel):
    server: str
    name: str
    layout: str
    counts: Counts = Field(description="A count that is unknown or does not apply is null.")
    overdue: int | None = Field(description="Delayed messages whose time has passed.")
    oldest_age_seconds: float | None
    error: str | None


class ServerAnswer(BaseModel):
    name: str
    sampled_at: float | None
    error: str | None


class QueuesAnswer(BaseModel):
    sampled_at: float | None = Field(description="Unix time of the oldest of the servers' last good samples.")
    servers: list[ServerAnswer]
    queues: list[QueueAnswer]

    @classmethod
    def of(cls, overview: Overview) -> Self:
        samples = overview.samples
        return cls(
            sampled_at=overview.sampled_at,
            servers=[
                ServerAnswer(name=name, sampled_at=s.good_at, error=s.error) for name, s in samples.items()
            ],
            queues=[
                QueueAnswer(
                    server=each.server,
                    name=each.name,
                    layout=each.layout,
                    counts=Counts(**{s: None if sample.error else each.counts.get(s) for s in SHOWN_STATES}),
                    overdue=None if sample.error else each.overdue,
                    oldest_age_seconds=None,
                    error=sample.error or each.error,
                )
                for sample in samples.values()
                for each in sample.readings
            ],
        )


class MessageAnswer(BaseModel):
    ref: str
    preview: str
    size: int
    error: str | None
    time: float | None = Field(description="When it was sent, died or is due, as Unix time.")
    score: str | None


class MessagesAnswer(BaseModel):
    messages: list[MessageAnswer]
    cursor: str | None

    @classmethod
    def of(cls, listing: Listing) -> Self:
        messages = [
            MessageAnswer(
                ref=codec.ref_token(each.ref),
                preview=preview(each.body),
                size=len(each.body),
                error=each.error and one_line(each.error, 500),
                time=each.time,
                score=each.ref.score,
            )
            for each in listing.messages
        ]
        return cls(messages=messages, cursor=codec.token(listing.cursor) if listing.cursor else None)


class OperationAnswer(BaseModel):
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

    @classmethod
    def of(cls, operation: Operation) -> Self:
        return cls.model_validate(operation, from_attributes=True)


class OperationsAnswer(BaseModel):
    operations: list[OperationAnswer]


class ErrorAnswer(BaseModel):
    error: str
