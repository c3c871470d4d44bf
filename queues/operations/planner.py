"""From an order to a plan."""

import time
from dataclasses import replace

from queues import codec
from queues.browse.selection import Selection
from queues.catalog.catalog import Catalog
from queues.config.schema import POP_ENDS
from queues.errors import Conflict, EndUnknown, Forbidden, Invalid
from queues.layouts import LAYOUTS
from queues.messages.search import Filter
from queues.model.message import Ref
from queues.model.queue import Bin, End, Kind, Queue, State
from queues.operations.order import Action, Order
from queues.operations.plan import COSTLY, Bounds, Leg, Plan, Tally, Target


def select(catalog: Catalog, plan: Plan) -> Selection:
    return Selection(catalog.clients[plan.queue.server], plan.queue, plan.state, catalog.mask, plan.filter)


def make_plan(catalog: Catalog, order: Order, bounds: Bounds | None = None) -> Plan:
    plan = _aim(catalog, order, bounds.filter if bounds else order.fixed())
    selection = select(catalog, plan)
    if order.action is Action.ADD:
        return plan
    bins = selection.bins
    measures = [selection.reader(part).measure() for part in range(len(bins))]
    lengths = [length for length, _ in measures]
    dead = selection.length() if plan.state is State.DEAD else 0
    plan = replace(plan, each=max(size for _, size in measures), dead_before=dead)
    if order.refs:
        refs = _in_order(selection, [codec.parse_ref(text) for text in dict.fromkeys(order.refs)])[
            : order.limit
        ]
        return replace(
            plan, refs=tuple(refs[::-1] if plan.backward else refs), total=len(refs), in_place=True
        )

    purge = order.action is Action.DELETE and not (order.limit or order.rate or selection.filtered)
    plan = replace(plan, whole=purge and len(bins) == 1 and LAYOUTS[plan.queue.layout].bare)
    # Only where newcomers join at a known end can they be told from what was counted.
    in_arrival_order = bins[0].head is not None and (bins[0].kind is Kind.LIST or plan.state is State.DEAD)
    if plan.whole and not in_arrival_order:
        return replace(plan, total=lengths[0])
    legs = bounds.legs if bounds else _legs(selection, lengths, order)
    for leg in legs:
        selection.reader(leg.part).check(leg.span)
    plan = replace(plan, legs=legs, whole=plan.whole and bool(legs))
    if not selection.filtered:
        return replace(plan, total=plan.scope)
    if bounds is None:
        return replace(plan, tally=Tally())
    plan = replace(plan, total=bounds.total, tally=bounds.tally)
    return plan if plan.tally else _counted(plan)


def count_on(selection: Selection, plan: Plan, seconds: float) -> Plan:
    """Goes on counting a filter's matches. Once it is done, each leg ends at its last match."""
    tally, total, deadline = plan.tally, plan.total, time.monotonic() + seconds
    while tally and tally.leg < len(plan.legs) and total != plan.limit:
        leg = plan.legs[tally.leg]
        selection.reader(leg.part).check(tally.span)
        stretch = selection.read(leg.part, tally.span or leg.span, bodies=False)
        page, narrowed = stretch.page, tally.narrowed
        if picks := stretch.picks[: plan.limit and plan.limit - total]:
            through = Leg(leg.part, page.through(leg.span, tally.visited + picks[-1] + 1, picks))
            narrowed = (*(each for each in narrowed if each.part != leg.part), through)
            total += len(picks)
        seen, rest = len(page.values), page.rest(len(page.values), 0)
        tally = Tally(
            tally.leg + (not rest), rest, tally.visited + seen if rest else 0, tally.scanned + seen, narrowed
        )
        if time.monotonic() > deadline:
            return replace(plan, total=total, tally=tally)
    return _counted(replace(plan, total=total, legs=tally.narrowed, tally=None)) if tally else plan


def _counted(plan: Plan) -> Plan:
    return replace(plan, in_place=plan.total * plan.scope < COSTLY)


def _aim(catalog: Catalog, order: Order, filter: Filter) -> Plan:
    """What is to go where. It refuses an order that cannot be carried out safely."""
    queue = catalog.examined(catalog.find(order.queue, order.server, order.layout))
    usual = (
        State.DEAD
        if order.action is Action.REQUEUE or order.cause
        else State.ACTIVE
        if order.action is Action.CLAIM
        else queue.home
    )
    state = order.state or (codec.parse_ref(order.refs[0]).state if order.refs else usual)
    if order.action is Action.TRIM and state is State.WAITING and queue.bins[state][0].kind is Kind.STREAM:
        state = State.DONE
    _check_allowed(queue, state, order)
    keys = [bin.key for bin in queue.bins.get(state, ())]
    if any(catalog.clients[queue.server].apart(keys[0], key) for key in keys):
        raise Conflict(
            f"The {state} keys of {queue.name!r} lie in several slots. "
            "Name one in the config, or give them a common {tag}."
        )
    other = None
    if order.target not in (None, queue.name):
        other = catalog.examined(catalog.find(order.target or "", queue.server, queue.layout))
    if other:
        check_writable(other)
    if order.target_state is State.DEAD and not other:
        queue = catalog.with_dead_letters(queue)
    if order.pop:
        # It answers for whichever queue would be asked about first.
        if other and queue.bins[queue.home][0].head is not None:
            other = _with_end(catalog, other, order.pop)
        else:
            queue = _with_end(catalog, queue, order.pop)
    target = _target(order, queue, state, other or queue)
    plan = Plan(
        order.action,
        queue,
        state,
        filter=filter,
        limit=order.limit,
        target=target,
        rate=order.rate,
        max_depth=order.max_depth,
        front=order.front,
        # Whatever goes to the front must go newest first, or its order would be turned round.
        backward=order.front or order.drop == "newest",
        in_place=order.drop == "newest",
        trash=order.action is Action.EDIT or (order.undo and order.action in (Action.DELETE, Action.TRIM)),
        consumer=order.consumer,
        idle=order.idle,
    )
    bins = select(catalog, plan).bins
    if order.limit or order.keep or (target and order.action is not Action.ADD and target.bin not in bins):
        _need_ends(queue, bins)
    in_its_place = order.action is Action.EDIT and state is State.WAITING and not order.front
    if target and not in_its_place and not order.upload:
        _need_ends(target.queue, (target.bin,))
    return plan


def check_writable(queue: Queue) -> None:
    if queue.read_only:
        raise Forbidden(f"The queue {queue.name!r} is read-only.")
    if reason := queue.refusals.get("*"):
        raise Conflict(f"Cannot change {queue.name!r}: {reason}.")


def _check_allowed(queue: Queue, state: State, order: Order) -> None:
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
    if order.drop == "newest" and any(bin.kind is Kind.STREAM for bin in bins):
        reason = reason or "a stream is trimmed from its oldest end"
    if reason:
        raise Conflict(f"Cannot {order.action} {state} messages of {queue.name!r}: {reason}.")


def _with_end(catalog: Catalog, queue: Queue, pop: str) -> Queue:
    head = queue.bins[queue.home][0].head
    if head not in (None, POP_ENDS[pop]):
        raise Conflict(f"`pop` contradicts the consuming end that is known for {queue.name!r}.")
    return queue if head else catalog.remember_end(queue, pop)


def _target(order: Order, queue: Queue, state: State, to: Queue) -> Target | None:
    if order.action in (Action.DELETE, Action.TRIM, Action.CLAIM):
        return None
    target = Target(to, state if order.action is Action.ADD else order.target_state or to.home)
    if target.state not in to.bins:
        raise Invalid(f"The queue {to.name!r} has no {target.state} state. It has: {', '.join(to.bins)}.")
    if order.action is Action.MOVE and any(bin.key == target.bin.key for bin in queue.bins.get(state, ())):
        raise Invalid("The messages are there already. Choose another queue or state.")
    if order.action is Action.REQUEUE and state is State.WAITING and not order.front:
        raise Invalid("Waiting messages are in the queue already. They can only be moved to the `front`.")
    if order.max_depth and target.state is state and to is queue:
        raise Invalid("`max_depth` would wait for ever, since the messages stay in the same place.")
    return target


def _need_ends(queue: Queue, bins: tuple[Bin, ...]) -> None:
    if any(bin.head is None for bin in bins):
        raise EndUnknown(queue)


def _in_order(selection: Selection, refs: list[Ref]) -> list[Ref]:
    if any((ref.queue_id, ref.state) != (selection.queue.id, selection.state) for ref in refs):
        raise Invalid(f"A ref does not belong to the {selection.state} messages of {selection.queue.name!r}.")

    def place(ref: Ref) -> tuple[int, int]:
        return ref.part, ref.length - ref.index if selection.bin(ref.part).head is End.RIGHT else ref.index

    return sorted(refs, key=place)


def _legs(selection: Selection, lengths: list[int], order: Order) -> tuple[Leg, ...]:
    """In the order of the bins."""
    wanted = (
        None
        if selection.filtered
        else order.limit
        if order.keep is None
        else max(0, sum(lengths) - order.keep)
    )
    newest = order.drop == "newest"
    legs = []
    for part in range(len(lengths))[:: -1 if newest else 1]:
        share = lengths[part] if wanted is None else min(wanted, lengths[part])
        if not share and not selection.bins[part].pending:
            continue
        span = selection.reader(part).open(skip=0 if newest else lengths[part] - share, firm=True)
        if span and wanted is not None:
            # The bin may have changed since it was measured. Never take more than was asked.
            span = replace(span, count=min(span.count, share))
            wanted -= span.count
        if span:
            legs.append(Leg(part, span))
    return tuple(legs[::-1] if newest else legs)
