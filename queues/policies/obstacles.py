"""What keeps a retry policy from sending, or from trusting a round."""

from queues.model.queue import State
from queues.model.sample import QueueStats
from queues.operations.actions.registry import KINDS
from queues.store import Store

LONG_BACKLOG = 10_000


def reason_to_hold(stats: QueueStats) -> str | None:
    if stats.paused:
        return "The queue is paused."
    if is_trimmed(stats):
        return "The queue is at its cap, so what is requeued could be trimmed away."
    if (stats.backlog or 0) > LONG_BACKLOG:
        return f"Over {LONG_BACKLOG:,} messages are waiting, and workers need to take those first."
    return None


def is_trimmed(stats: QueueStats) -> bool:
    return bool(stats.trend and stats.trend.capped and stats.backlog)


def was_disturbed(store: Store, server_id: str, queue_id: str, since: float, policy_id: str) -> bool:
    """Whether an operation of somebody else's may have taken a round's messages, waiting or dead again."""
    return any(
        each.policy_id != policy_id
        and each.queue_id == queue_id
        and (each.changed or each.running)
        and KINDS[each.action].disturbs_retries(State(each.state))
        for each in store.operations.changed_since(server_id, since, queue_id)
    )
