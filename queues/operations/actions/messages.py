"""Base classes for actions on messages. They find the source and the target, and refuse what is unsafe."""

from abc import abstractmethod
from collections.abc import Sequence

from queues import codec
from queues.broker.client import Client
from queues.browse.selection import Selection, bins_of_state
from queues.catalog.catalog import Catalog
from queues.errors import Conflict, DeadOrderUnknown, EndUnknown, Invalid
from queues.layouts import layout_of
from queues.layouts.base import Intent
from queues.layouts.capabilities import HasTemplates
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Kind, Queue, State
from queues.model.template import Template
from queues.operations import routing
from queues.operations.actions.base import Action, Planning
from queues.operations.fields import RequestFields
from queues.operations.plan import Plan, Strategy, Target

SELECTORS = frozenset({"refs", "all", "match", "cause", "worker", "held_for"})
SELECTION_FIELDS = SELECTORS | {"since", "until", "limit", "rate"}


class MessageAction(Action):
    """An action on the messages in one state of a queue."""

    needs_one_group = False
    """It hands out a stream's pending entries, which it would do twice if it acted for two groups."""

    def plan(self, planning: Planning) -> Plan:
        catalog, request, queue = planning.catalog, planning.request, planning.find_queue()
        client, state = catalog.clients[queue.server], self._source_state(request, queue)
        routing.check_writable(queue)
        if reason := self._refusal(request, queue, state):
            raise Conflict(f"Cannot {self.name} {state} messages of {queue.name!r}: {reason}.")
        routing.check_one_slot(client, queue, state)
        other = routing.find_other_queue(catalog, request, queue)
        creates_dead = request.target_state is State.DEAD and not other and State.DEAD not in queue.bins
        queue = catalog.with_dead_letters(queue) if creates_dead else self._with_target_key(catalog, queue)
        queue, other = routing.with_given_ends(catalog, request, queue, other)
        queue = routing.with_group(client, request, queue, state, required=self.needs_one_group)
        target = self._target(request, queue, state, other or queue)
        confirmation = planning.confirmation
        plan = Plan(
            self.name,
            queue,
            state,
            filter=confirmation.filter if confirmation else request.fixed(catalog.clock.now()),
            limit=request.limit,
            keep=request.keep,
            target=target,
            target_unseen=creates_dead or (target is not None and target.is_unseen),
            rate=request.rate,
            max_depth=request.max_depth,
            front=request.front,
            # Whatever goes to the front must go newest first, or its order would be reversed.
            backward=request.front or request.drop == "newest",
            consumer=request.consumer,
            idle=request.idle,
        )
        plan = self._with_options(plan, planning)
        self._check_ends(plan, planning)
        return plan

    def _source_state(self, request: RequestFields, queue: Queue) -> State:
        if request.state:
            return request.state
        if request.refs:
            return codec.parse_ref(request.refs[0]).state
        if request.worker or request.held_for:
            return State.ACTIVE
        return self._default_state(request, queue)

    def _default_state(self, request: RequestFields, queue: Queue) -> State:
        return State.DEAD if request.cause else queue.home

    def _refusal(self, request: RequestFields, queue: Queue, state: State) -> str | None:
        """Returns why the action cannot be done in this state of the queue, if it cannot."""
        if reason := queue.refusal(state, self.name):
            return reason
        if request.front and (reason := queue.refusals.get("front")):
            return reason
        if any(bin.kind is Kind.VIEW and not bin.keyed for bin in queue.bins.get(state, ())):
            return "they can only be looked at"
        return None

    def _with_target_key(self, catalog: Catalog, queue: Queue) -> Queue:
        """Returns the queue with the key that the action writes to, if it may not have that yet."""
        return queue

    def _target(self, request: RequestFields, queue: Queue, state: State, to: Queue) -> Target | None:
        """Returns where the messages go. `to` is the request's target queue, or else `queue`."""
        return None

    def _with_options(self, plan: Plan, planning: Planning) -> Plan:
        """Adds to the plan what only this action sets."""
        return plan

    def _check_ends(self, plan: Plan, planning: Planning) -> None:
        """Raises if the result depends on an end of a key that is not known."""
        if plan.target and plan.target.bin.head is None:
            raise EndUnknown(plan.target.queue)


class SelectionAction(MessageAction):
    """An action that takes selected messages out of their key. The planner counts them."""

    refs_strategy = Strategy.REFS
    """The strategy for messages that are named one by one."""
    may_purge = False
    """It may take a whole key in one step, if everything in it is selected."""
    has_template = False
    """It implements `template`, so it can use the bulk strategy."""
    is_forecast = True
    """A confirmation can try its changes beforehand, and say which would be refused."""
    needs_state = False
    """A request must say or imply the state, since no default is safe."""

    def check(self, request: RequestFields) -> None:
        chosen = request.given & SELECTORS
        if not chosen or (len(chosen) > 1 and chosen & {"refs", "all"}):
            raise ValueError(
                "give exactly one selection: `refs`, `all`, or any of `match`, `cause`, `worker`, `held_for`"
            )
        selects_active = request.worker or request.held_for
        if selects_active and request.state not in (None, State.ACTIVE):
            raise ValueError("`worker` and `held_for` select only active messages")
        if request.refs and (request.since or request.until):
            raise ValueError("`since` and `until` do not go with `refs`")
        if self.needs_state and not (request.state or request.refs or request.cause or selects_active):
            raise ValueError(f"say which `state` to {self.name} from")

    @abstractmethod
    def changes(self, plan: Plan, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        """Returns what to write as each of the entries leaves its key."""

    def template(self, layout: HasTemplates, intent: Intent) -> Template | None:
        """Returns one description of the changes for all ordinary jobs, if the layout has one."""
        return None

    def undo_strategy(self, request: RequestFields, selection: Selection) -> Strategy | None:
        """Returns how the trash would be put back, or None if no trash is kept."""
        return None

    def caveats(self, client: Client, plan: Plan) -> list[str]:
        """Returns the warnings for the confirmation."""
        return list(layout_of(plan.queue).caveats(client, plan.queue, plan.state, self.name, plan.total))

    def _check_ends(self, plan: Plan, planning: Planning) -> None:
        if plan.keep and any(bin.head_assumed for bin in plan.bins):
            if plan.selection(planning.catalog).length() > plan.keep:
                raise DeadOrderUnknown(plan.queue)
            return
        leaves_its_key = plan.target is not None and plan.target.bin not in plan.bins
        if (plan.limit or plan.keep or leaves_its_key) and any(bin.head is None for bin in plan.bins):
            raise EndUnknown(plan.queue)
        if not self._keeps_its_place(plan):
            super()._check_ends(plan, planning)

    def _keeps_its_place(self, plan: Plan) -> bool:
        return False


def target_in(queue: Queue, state: State) -> Target:
    bins_of_state(queue, state)
    return Target(queue, state)


def check_depth_can_fall(request: RequestFields, queue: Queue, state: State, target: Target) -> None:
    if request.max_depth and target.state is state and target.queue is queue:
        raise Invalid("`max_depth` would wait for ever, since the messages stay in the same place.")
