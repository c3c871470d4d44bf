"""Planning the undo of requeues: what still waits, and if asked what was taken, is dead again."""

from collections.abc import Sequence

from queues import codec
from queues.catalog.catalog import Catalog
from queues.errors import Conflict
from queues.layouts import layout_of
from queues.model.outcome import Outcomes
from queues.model.queue import State
from queues.operations import wording
from queues.operations.copies import Copy
from queues.operations.outcomes.tracer import Tracer
from queues.operations.plan import UNDO, Plan, Strategy, Target
from queues.store import Store
from queues.store.operations import RequeueRecord

_LOOKS = 3


def plan_recall(catalog: Catalog, store: Store, ids: Sequence[str], taken: bool) -> Plan:
    """`ids` are requeues of one queue, oldest first. The total is 0 if nothing is left to restore."""
    queue = codec.load(Plan, store.operations.get(ids[-1]).plan).queue
    client, current = catalog.clients[queue.server], catalog.with_id(queue.id)
    looks = (Tracer(catalog, store, current).look(again=ids) for _ in range(_LOOKS))
    # If no look succeeds, nothing is known: the count is then only a bound.
    latest = next((each for each in looks if each is not None), dict.fromkeys(ids, Outcomes()))
    copies = client.all([("EXISTS", Copy(queue.bins[State.DEAD], id).bin.key) for id in ids])
    kept = [id for id, exists in zip(ids, copies, strict=True) if exists]
    if not kept:
        raise Conflict("Nothing is left to restore: Redis no longer holds that operation's copy.")
    requeues = [(each, latest.get(each.id, each.outcomes)) for each in store.operations.requeues(kept)]
    takes_back = layout_of(queue).hand_made
    counts = {each.id: _restorable(each, outcomes, taken, takes_back) for each, outcomes in requeues}
    partly_known = any(not outcomes.located or outcomes.total < each.changed for each, outcomes in requeues)
    changed = sum(outcomes.maybe_dead for _, outcomes in requeues)
    return Plan(
        UNDO,
        queue,
        State.DEAD,
        sum(counts.values()),
        strategy=Strategy.RECALL,
        target=Target(queue, State.DEAD),
        recalls=tuple(id for id in reversed(ids) if counts.get(id)),
        restores_taken=taken,
        total_is_bound=partly_known,
        caveats=(wording.may_be_dead_twice(changed),) if taken and changed else (),
    )


def _restorable(requeue: RequeueRecord, outcomes: Outcomes, taken: bool, takes_back: bool) -> int:
    """Counts what an undo could restore. Messages that were not followed may be anywhere, so they count."""
    unfollowed = max(0, requeue.changed - outcomes.total)
    waiting = outcomes.waiting if takes_back else 0
    if taken:
        return max(0, waiting + outcomes.taken + unfollowed - requeue.restored)
    return max(0, min(waiting + unfollowed, requeue.changed - requeue.restored))
