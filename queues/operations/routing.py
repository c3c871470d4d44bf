"""What an order would move from where to where. An unsafe order is refused here."""

from collections.abc import Sequence
from dataclasses import replace

from queues import codec
from queues.broker.client import Client
from queues.broker.readers.streams import Item, PendingReader, read_groups
from queues.browse.selection import Selection
from queues.catalog.catalog import Catalog
from queues.config.schema import POP_ENDS
from queues.errors import Conflict, DeadOrderUnknown, EndUnknown, Forbidden, GroupUnknown, Invalid, NotFound
from queues.layouts import LAYOUTS
from queues.messages.search import Filter
from queues.model.keys import key_text
from queues.model.queue import Bin, Kind, Queue, State
from queues.operations.plan import Plan, Target
from queues.operations.request import Action, ActionRequest
from queues.operations.start_time import parse_start


def route(catalog: Catalog, order: ActionRequest, filter: Filter) -> Plan:
    """A plan that has yet to be bounded and counted."""
    queue = catalog.examined(catalog.find(order.queue, order.server, order.layout))
    state = _state(order, queue)
    _check_allowed(queue, state, order)
    client = catalog.clients[queue.server]
    if _in_several_slots(client, queue.bins.get(state, ())):
        raise Conflict(
            f"The {state} keys of {queue.name!r} lie in several slots. "
            "Name one in the config, or give them a common {tag}."
        )
    other = None
    if order.target not in (None, queue.name):
        other = catalog.examined(catalog.find(order.target or "", queue.server, queue.layout))
        check_writable(other)
    new_dead = order.target_state is State.DEAD and not other and State.DEAD not in queue.bins
    if new_dead:
        queue = catalog.with_dead_letters(queue)
    if order.action is Action.PARK:
        _check_return(client, queue)
        queue = catalog.with_parked(queue)
    # `pop` answers for whichever queue would be asked about first.
    if order.pop and other and queue.bins[queue.home][0].head is not None:
        other = with_pop(catalog, other, order.pop)
    elif order.pop:
        queue = with_pop(catalog, queue, order.pop)
    if order.dead_oldest:
        queue = catalog.remember_dead_order(queue, order.dead_oldest)
    queue = _with_one_group(client, queue, state, order)
    target = _target(order, queue, state, other or queue)
    unseen_home = target is not None and target.state is target.queue.home and target.queue.needs_confirmation
    plan = Plan(
        order.action,
        queue,
        state,
        filter=filter,
        limit=order.limit,
        keep=order.keep,
        target=target,
        target_unseen=new_dead or unseen_home,
        rate=order.rate,
        max_depth=order.max_depth,
        stop_if_failing=order.stop_if_failing and _is_paced_retry(order, state),
        start_at=_start_at(order, state, catalog.clock.now()),
        front=order.front,
        # Whatever goes to the front must go newest first, or its order would be turned round.
        backward=order.front or order.drop == "newest",
        consumer=order.consumer,
        idle=order.idle,
    )
    _check_ends(order, plan, plan.selection(catalog))
    return plan


def check_writable(queue: Queue) -> None:
    if queue.read_only:
        raise Forbidden(f"The queue {queue.name!r} is read-only.")
    if reason := queue.refusals.get("*"):
        raise Conflict(f"Cannot change {queue.name!r}: {reason}.")


def with_pop(catalog: Catalog, queue: Queue, pop: str) -> Queue:
    head = queue.bins[queue.home][0].head
    if head not in (None, POP_ENDS[pop]):
        raise Conflict(f"`pop` contradicts the consuming end that is known for {queue.name!r}.")
    return queue if head else catalog.remember_end(queue, pop)


def _is_paced_retry(order: ActionRequest, state: State) -> bool:
    return (order.action, state) == (Action.REQUEUE, State.DEAD) and bool(order.rate or order.max_depth)


def _start_at(order: ActionRequest, state: State, now: float) -> float | None:
    if order.at and state not in (State.DEAD, State.PARKED):
        raise Invalid("at: only dead letters and parked messages stay where they are until a later time.")
    try:
        return parse_start(order.at, now) if order.at else None
    except ValueError as error:
        raise Invalid(f"at: {error}") from None


def _state(order: ActionRequest, queue: Queue) -> State:
    if order.state:
        state = order.state
    elif order.refs:
        state = codec.parse_ref(order.refs[0]).state
    elif order.worker or order.held_for:
        state = State.ACTIVE
    elif order.action is Action.PARK:
        state = State.WAITING
    elif order.action is Action.REQUEUE or order.cause:
        state = State.DEAD
    else:
        state = State.ACTIVE if order.action is Action.CLAIM else queue.home
    if (
        order.action is Action.TRIM
        and state is State.WAITING
        and queue.bins[queue.home][0].kind is Kind.STREAM
    ):
        return State.DONE
    return state


def _check_allowed(queue: Queue, state: State, order: ActionRequest) -> None:
    check_writable(queue)
    reason = queue.refusal(state, order.action) or (order.front and queue.refusals.get("front"))
    bins = queue.bins.get(state, ())
    if order.upload and any(bin.kind is Kind.STREAM and not bin.pending for bin in bins):
        # A file can give the fields that one body cannot.
        reason = None
    if any(bin.kind is Kind.VIEW for bin in bins):
        reason = reason or "they can only be looked at"
    if order.action is Action.TRIM and any(bin.shared for bin in bins):
        reason = reason or "they share their key with other queues; delete the first N instead"
    chosen = order.refs or order.worker or order.held_for
    if (order.action, state) == (Action.REQUEUE, State.ACTIVE) and not (chosen or LAYOUTS[queue.layout].bare):
        reason = reason or "workers are running them; say whose with `worker`, or how long with `held_for`"
    if order.drop == "newest" and any(bin.kind is Kind.STREAM for bin in bins):
        reason = reason or "a stream is trimmed from its oldest end"
    if reason:
        raise Conflict(f"Cannot {order.action} {state} messages of {queue.name!r}: {reason}.")


def _in_several_slots(client: Client, bins: Sequence[Bin]) -> bool:
    return any(client.apart(bins[0].key, bin.key) for bin in bins)


def _check_return(client: Client, queue: Queue) -> None:
    """A framework's job returns by a write to several keys, which a Cluster allows only within one slot."""
    bins = [bin for own in queue.bins.values() for bin in own]
    if not LAYOUTS[queue.layout].bare and _in_several_slots(client, bins):
        raise Conflict(
            f"The keys of {queue.name!r} lie in several slots, so parked jobs could not be returned. "
            "Give them a common {tag}."
        )


def _with_one_group(client: Client, queue: Queue, state: State, order: ActionRequest) -> Queue:
    """An entry may be pending in several groups. To claim or move it for each would hand it out twice."""
    bins = queue.bins.get(state, ())
    if not (bins and bins[0].pending and bins[0].kind is Kind.STREAM):
        if order.group:
            raise Invalid("`group` goes only with the active entries of a stream.")
        return queue
    if not order.group and order.action not in (Action.CLAIM, Action.MOVE, Action.REQUEUE):
        return queue
    groups = {key_text(group.name): group for group in read_groups(client, bins[0].key)}
    if order.group:
        if order.group not in groups:
            raise NotFound(f"The stream has no group named {order.group!r}.")
        names = {groups[order.group].name}
    elif order.refs:
        found = PendingReader(client, bins[0]).find([codec.parse_ref(text) for text in order.refs])
        names = {Item.of(entry.value).group or b"" for entry in found.values()}
    else:
        names = {group.name for group in groups.values() if group.pending}
    if len(names) > 1:
        raise GroupUnknown(sorted(map(key_text, names)))
    return replace(queue, bins=queue.bins | {state: (replace(bins[0], group=min(names, default=None)),)})


def _target(order: ActionRequest, queue: Queue, state: State, to: Queue) -> Target | None:
    if order.action in (Action.DELETE, Action.TRIM, Action.CLAIM):
        return None
    if order.action is Action.PARK:
        return Target(queue, State.PARKED)
    target = Target(to, state if order.action is Action.ADD else order.target_state or to.home)
    if target.state not in to.bins:
        raise Invalid(f"The queue {to.name!r} has no {target.state} state. It has: {', '.join(to.bins)}.")
    if order.action is Action.MOVE and any(bin.key == target.bin.key for bin in queue.bins.get(state, ())):
        raise Invalid("The messages are there already. Choose another queue or state.")
    if order.max_depth and target.state is state and to is queue:
        raise Invalid("`max_depth` would wait for ever, since the messages stay in the same place.")
    return target


def _check_ends(order: ActionRequest, plan: Plan, selection: Selection) -> None:
    """Asks for an end only where the result depends on it."""
    bins, target = plan.bins, plan.target
    if order.keep and any(bin.head_assumed for bin in bins):
        if selection.length() > order.keep:
            raise DeadOrderUnknown(plan.queue)
        return
    leaves = target is not None and order.action is not Action.ADD and target.bin not in bins
    if (order.limit or order.keep or leaves) and any(bin.head is None for bin in bins):
        raise EndUnknown(plan.queue)
    in_its_place = order.action is Action.EDIT and plan.state is State.WAITING and not order.front
    if target and target.bin.head is None and not in_its_place and not order.upload:
        raise EndUnknown(target.queue)
