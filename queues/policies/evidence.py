"""Where the messages that a policy has requeued are now."""

from collections.abc import Collection, Iterator

from queues.broker.readers.streams import read_groups
from queues.browse.selection import Selection
from queues.browse.tracing import identified
from queues.catalog.catalog import Catalog
from queues.model.queue import Kind, Queue, State
from queues.model.sample import Reading
from queues.operations.order import OF_A_QUEUE, Action
from queues.store import Store

LONG_BACKLOG = 10_000
LOOKED_AT = 2 * LONG_BACKLOG


class Evidence:
    def __init__(self, catalog: Catalog, queue: Queue) -> None:
        self._catalog, self._queue = catalog, queue

    def delivered(self) -> str:
        """How far the slowest group of a stream has read."""
        home = self._queue.bins[self._queue.home][0]
        groups = (
            read_groups(self._catalog.clients[self._queue.server], home.key)
            if home.kind is Kind.STREAM
            else []
        )
        return groups[0].delivered.decode() if groups else ""

    def in_line(self, identities: Collection[str], delivered: str) -> bool:
        """An entry that was trimmed from a stream has left too, so there a group must have read on."""
        if delivered and delivered == self.delivered():
            return True
        return any(self._found(self._queue.home, set(identities)))

    def held(self, identities: Collection[str]) -> int:
        """Those that workers are running, or have put off to try again themselves."""
        states = [each for each in (State.ACTIVE, State.DELAYED) if each in self._queue.bins]
        wanted = set(identities)
        return len(
            {name for each in states if each is not self._queue.home for name in self._found(each, wanted)}
        )

    def _found(self, state: State, wanted: Collection[str]) -> Iterator[str]:
        selection = Selection.of(self._catalog, self._queue, state)
        for part in range(len(selection.bins)):
            yield from (name for _, name in identified(selection, part, LOOKED_AT) if name in wanted)


def reason_to_hold(reading: Reading) -> str | None:
    if reading.paused:
        return "The queue is paused."
    if is_trimmed(reading):
        return "The queue is at its cap, so what is requeued could be trimmed away."
    if (reading.backlog or 0) > LONG_BACKLOG:
        return f"Over {LONG_BACKLOG:,} messages are waiting, and workers need to take those first."
    return None


def is_trimmed(reading: Reading) -> bool:
    return bool(reading.trend and reading.trend.capped and reading.backlog)


def was_disturbed(store: Store, server_id: str, queue_id: str, since: float, own: str) -> bool:
    """Whether an operation of somebody else's may have taken a round's messages, waiting or dead again."""
    return any(
        each.actor != own
        and each.queue_id == queue_id
        and (each.changed or each.running)
        and each.action not in (*OF_A_QUEUE, Action.ADD, Action.CLAIM)
        and (each.action != Action.REQUEUE or each.state == State.DEAD)
        for each in store.operations.changed_since(server_id, since, queue_id)
    )
