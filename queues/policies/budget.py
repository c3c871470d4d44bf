"""The bound on a retry policy as a whole, for messages that come back under another identity.

Each dead letter that is surely new allows some more requeues. One that turns up while a requeued message is
unaccounted for may be that message, and allows none. So a message that a worker changes cannot go round for
ever.
"""

from dataclasses import dataclass, replace

from queues.policies.breaker import LONGEST_WINDOW

TIMES_MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class RetryBudget:
    left: int = 0
    untried: int = 0
    """How many dead letters had never been sent, at the last count."""
    recent: int = 0
    """Sent since `since`, and not seen again. `earlier` is the same for the period before."""
    earlier: int = 0
    since: float = 0

    def counted(self, untried: int, pending: int, max_attempts: int, now: float) -> "RetryBudget":
        """Adds to the budget for new dead letters. `untried` of the `pending` ones have never been sent."""
        aged, each = self._aged(now), TIMES_MAX_ATTEMPTS * max_attempts
        new, unaccounted = max(0, untried - self.untried), aged.recent + aged.earlier
        left = self.left + each * max(0, new - unaccounted)
        return replace(aged.returned(new), left=min(left, each * (pending + unaccounted)), untried=untried)

    def spent(self, count: int, first_tries: bool, now: float) -> "RetryBudget":
        aged, untried = self._aged(now), max(0, self.untried - count * first_tries)
        return replace(aged, left=self.left - count, untried=untried, recent=aged.recent + count)

    def returned(self, count: int) -> "RetryBudget":
        beyond = max(0, count - self.earlier)
        return replace(self, earlier=max(0, self.earlier - count), recent=max(0, self.recent - beyond))

    def _aged(self, now: float) -> "RetryBudget":
        if now - self.since < LONGEST_WINDOW:
            return self
        earlier = self.recent if now - self.since < 2 * LONGEST_WINDOW else 0
        return replace(self, recent=0, earlier=earlier, since=now)
