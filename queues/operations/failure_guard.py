"""Stopping a paced requeue whose messages keep coming back dead."""

from queues.errors import Conflict
from queues.model.outcome import Outcome
from queues.store.followed import FollowedRecords

FEWEST, LATEST = 20, 200
"""It judges at least so many messages, and of those that workers have reached the latest so many."""
ADVICE = "The rest are where they were. To go on regardless, turn off “Stop if they come back dead”."


class FailureGuard:
    """Judges the messages up to the last that came back dead, since workers take them in order."""

    def __init__(self, records: FollowedRecords, operation_id: str) -> None:
        self._records, self._id = records, operation_id
        self._reached = 0

    def check(self, changed: int) -> None:
        """Raises if most are coming back."""
        batches = self._records.outcomes(self._id, changed, max(0, self._reached - LATEST))
        letters = "".join(batches.values())
        end = max(letters.rfind(Outcome.DEAD), letters.rfind(Outcome.MAYBE_DEAD)) + 1
        reached = min(batches, default=0) + end
        # Equal messages that died between two looks are marked side by side, so all since then are judged.
        judged = letters[max(0, end - max(LATEST, reached - self._reached)) : end]
        self._reached = max(self._reached, reached)
        dead, maybe = judged.count(Outcome.DEAD), judged.count(Outcome.MAYBE_DEAD)
        if 2 * (dead + maybe) <= max(FEWEST, len(judged)):
            return
        which = f"the {'first' if reached == len(judged) else 'last'} {len(judged):,}"
        reason = f"{dead + maybe:,} of {which} came back dead"
        if maybe:
            reason += f", if {maybe:,} new dead letters with other ids or none are those that it sent"
        raise Conflict(f"It stopped itself: {reason}. {ADVICE}")
