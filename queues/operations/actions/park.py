"""Park: sets waiting messages aside in a list that no worker reads. A requeue returns them."""

from collections.abc import Sequence

from queues.catalog.catalog import Catalog
from queues.errors import Conflict
from queues.layouts import layout_of
from queues.layouts.base import Intent
from queues.layouts.shared.enqueue import push
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Queue, State
from queues.operations.actions.messages import (
    SELECTION_FIELDS,
    SelectionAction,
)
from queues.operations.fields import RequestFields
from queues.operations.plan import Plan, Target
from queues.operations.routing import in_several_slots


class Park(SelectionAction):
    name, past = "park", "Parked"
    fields = SELECTION_FIELDS

    def changes(self, plan: Plan, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        """To its framework, a parked job is one that has been deleted."""
        bins = intent.queue.bins
        parked = bins[State.PARKED][bins[State.WAITING].index(intent.source)]
        deletes = layout_of(plan.queue).delete(intent, entries)
        return [
            Change((push(parked, entry.value, front=False), *delete.writes))
            for entry, delete in zip(entries, deletes, strict=True)
        ]

    def _default_state(self, request: RequestFields, queue: Queue) -> State:
        return State.WAITING

    def _with_target_key(self, catalog: Catalog, queue: Queue) -> Queue:
        # A framework's job returns by a write to several keys, which a Cluster allows only within one slot.
        bins = [bin for of_a_state in queue.bins.values() for bin in of_a_state]
        if not layout_of(queue).bare and in_several_slots(catalog.clients[queue.server], bins):
            raise Conflict(
                f"The keys of {queue.name!r} lie in several slots, so parked jobs could not be returned. "
                "Give them a common {tag}."
            )
        return catalog.with_parked(queue)

    def _target(self, request: RequestFields, queue: Queue, state: State, to: Queue) -> Target:
        return Target(queue, State.PARKED)
