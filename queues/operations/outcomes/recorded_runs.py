"""Finding requeued jobs among the recorded runs. A framework may remove a job as soon as it succeeds."""

from collections.abc import Mapping

from queues.layouts import layout_of
from queues.model.identity import MessageIdentity
from queues.model.outcome import Outcome
from queues.model.queue import Queue
from queues.operations.outcomes.ledger import Ledger
from queues.store import Store

RECORDED_WITHIN = 60
"""Seconds after a job has left its queue, for which its run is looked for."""
_OTHER_RUNS = 5000
"""So many other jobs may have started since, and a requeued one is still found behind them."""


def finish_by_runs(
    store: Store, server_id: str, queue: Queue, ledger: Ledger, began: Mapping[str, float]
) -> None:
    """Marks a taken job as finished if a run of it has succeeded since its requeue `began`."""
    taken = {
        ledger.fingerprints[at].identity: at
        for at, each in enumerate(ledger.outcomes)
        if each == Outcome.TAKEN
    }
    if not taken:
        return
    since = min(began[ledger.batch_at[at].operation_id] for at in taken.values())
    layout, home = layout_of(queue), queue.bins[queue.home][0]
    for text, started_at in store.runs.succeeded_since(server_id, queue.id, since, len(taken) + _OTHER_RUNS):
        id = text.encode()
        at = taken.get(MessageIdentity.of_id((layout.by_id and layout.body_key(queue, home, id)) or id))
        if at is not None and started_at >= began[ledger.batch_at[at].operation_id]:
            ledger.decide([at], Outcome.FINISHED)
