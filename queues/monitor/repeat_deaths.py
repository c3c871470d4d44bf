"""Telling the dead letters that a policy sent, and that died again, from those that are new."""

from collections import Counter, deque

from queues.store.operations import OperationRecords

RECOGNISED_WITHIN = 5
"""Seconds in which a policy recognises a message that has come back."""
_COUNTED_WITHIN = 10
"""Polls in which the sampler counts a death that a policy has recognised."""


class RepeatDeaths:
    """Counts the messages that the policies of one server have requeued and that have died again."""

    def __init__(self, records: OperationRecords, server_id: str) -> None:
        self._records, self._server_id = records, server_id
        self._counted: dict[str, int] = {}

    def since(self, start: float) -> Counter[str]:
        """Counts them by queue id since `start`. A queue is listed with 0 while more may still die."""
        returns, counted = Counter[str](), {}
        for batch in self._records.policy_batches(self._server_id, start, self._counted):
            dead = batch.outcomes.dead
            before = self._counted.get(batch.id, 0 if batch.started_at >= start else dead)
            returns[batch.queue_id] += max(0, dead - before)
            if batch.tracing or dead != before or batch.ended_at is None or batch.ended_at >= start:
                counted[batch.id] = dead
        self._counted = counted
        return returns


class PendingDeaths:
    """Holds back each death for a moment, so that a policy at work on the queue can claim it as a repeat."""

    __slots__ = ("_claimed_at", "_claims", "_poll", "_waiting")

    def __init__(self, poll: float) -> None:
        self._poll, self._claims, self._claimed_at = poll, 0, 0.0
        self._waiting: deque[tuple[float, int]] = deque()

    @property
    def undecided(self) -> bool:
        return bool(self._waiting)

    def release(self, died: int, returned: int, now: float) -> int:
        """Returns how many deaths have now turned out to be new."""
        if returned:
            self._claims, self._claimed_at = self._claims + returned, now
        elif now - self._claimed_at > max(RECOGNISED_WITHIN, _COUNTED_WITHIN * self._poll):
            self._claims = 0
        if died:
            self._waiting.append((now, died))
        new = 0
        while self._waiting and (self._claims or now - self._waiting[0][0] >= RECOGNISED_WITHIN):
            at, count = self._waiting.popleft()
            claimed = min(count, self._claims)
            self._claims -= claimed
            if not claimed:
                new += count
            elif count > claimed:
                self._waiting.appendleft((at, count - claimed))
        return new
