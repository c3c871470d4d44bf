"""The mark that an operation leaves while it rotates a list, and the list is out of its order."""

from dataclasses import dataclass
from typing import Self

from queues.broker.keys import own_key
from queues.errors import Busy
from queues.model.keys import digest
from queues.model.queue import Bin

STALLED_AFTER = 5
"""Seconds without a batch, after which the operation is taken to have been interrupted."""


@dataclass(frozen=True)
class TurnHolder:
    operation_id: str
    at: float

    @classmethod
    def parse(cls, text: bytes) -> Self:
        operation_id, _, at = text.decode().partition(":")
        return cls(operation_id, float(at))

    def __str__(self) -> str:
        return f"{self.operation_id}:{self.at:.3f}"

    def is_stalled(self, now: float) -> bool:
        return abs(now - self.at) > STALLED_AFTER


def turn_key(bin: Bin) -> bytes:
    return own_key(bin.key, digest(bin.key), "turn")


def rotating() -> Busy:
    return Busy("Another operation is going through these dead letters. Try again in a few seconds.")
