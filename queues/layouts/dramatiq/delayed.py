"""When the earliest of a queue's delayed jobs is due. Only each job's body says, and they are in no order."""

from collections.abc import Sequence
from typing import Any

from queues.layouts.shared.documents import fields_of, parsed
from queues.model.change import Command
from queues.model.times import unix_time

STEP = 20
"""Bodies that one poll reads."""


class EarliestDue:
    """Finds the earliest delayed job, by scanning one step of the hash of bodies at each poll."""

    def __init__(self, key: bytes) -> None:
        self._key, self._cursor = key, b"0"
        self._earliest: tuple[float, bytes] | None = None

    def ask(self) -> list[Command]:
        id = self._earliest[1] if self._earliest else b""
        return [("HEXISTS", self._key, id), ("HSCAN", self._key, self._cursor, "COUNT", STEP)]

    def hear(self, replies: Sequence[Any]) -> float | None:
        stays, page = replies
        if not isinstance(page, list):
            return None
        self._cursor, pairs = page
        dues = [(due, id) for id, body in zip(pairs[::2], pairs[1::2], strict=True) if (due := _due(body))]
        if self._earliest and stays == 1:
            dues.append(self._earliest)
        self._earliest = min(dues, default=None)
        return self._earliest[0] if self._earliest else None


def _due(body: bytes) -> float | None:
    eta = fields_of(fields_of(parsed(body)).get("options")).get("eta")
    return unix_time(eta) if isinstance(eta, int | float) else None
