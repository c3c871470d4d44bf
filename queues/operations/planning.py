"""From an order to a plan: checked, bounded by what is there now, and complete enough to resume."""

from dataclasses import dataclass, replace

from queues import codec
from queues.broker.bins import check_span, reader
from queues.broker.link import Link
from queues.broker.spans import Count, Span
from queues.errors import EndUnknown, Invalid
from queues.layouts import LAYOUTS
from queues.model import Bin, End, Kind, Queue, Ref, State
from queues.operations.browsing import bin_of, bins_of
from queues.operations.orders import Action, Order

UNDO = "undo"


@dataclass(frozen=True)
class Leg:
    """The part of a plan that lies in one bin."""

    part: Count
    span: Span


@dataclass(frozen=True)
class Bounds:
    """What a confirmation counted. Sent back with the order, it spares whatever has arrived since."""

    legs: tuple[Leg, ...]


@dataclass(frozen=True)
class Plan:
    action: str
    queue: Queue
    state: State
    total: int
    size: int
    """About how many bytes the selected messages hold."""
    refs: tuple[Ref, ...] = ()
    legs: tuple[Leg, ...] = ()
    whole: bool = False
    """All of a bin that can be taken in one step. With no legs, whatever it holds by then."""
    backward: bool = False
    front: bool = False
    trash: bool = False
    in_place: bool = False
    """An undo puts each message back behind its old neighbour, not at the front."""

    @property
    def bins(self) -> tuple[Bin, ...]:
        return self.queue.bins[self.state]

    @property
    def target(self) -> Bin:
        return self.queue.bins[self.queue.home][0]


def make_plan(link: Link, queue: Queue, order: Order, bounds: Bounds | None = None) -> Plan:
    refs = [codec.parse_ref(text) for text in dict.fromkeys(order.refs or ())]
    usual = State.DEAD if order.action is Action.REQUEUE else queue.home
    state = order.state or (refs[0].state if refs else usual)
    bins = bins_of(queue, state)
    _check_ends(queue, state, order)
    trash = order.undo and order.action is not Action.REQUEUE
    plan = Plan(order.action, queue, state, 0, 0, front=order.front, trash=trash)
    # Whatever goes to the front must go newest first, or its order would be turned round.
    plan = replace(plan, backward=order.front or order.drop == "newest")
    measures = [reader(link, bin).measure() for bin in bins]
    size = max(size for _, size in measures)
    if refs:
        refs = _in_order(plan, refs)[: order.limit]
        ordered = tuple(refs[::-1] if plan.backward else refs)
        return replace(plan, refs=ordered, total=len(refs), size=len(refs) * size, in_place=True)

    lengths = [length for length, _ in measures]
    purge = order.action is Action.DELETE and not order.limit and len(bins) == 1
    plan = replace(plan, whole=purge and LAYOUTS[queue.layout].bare, in_place=order.drop == "newest")
    # Only where newcomers join at a known end can they be told from what was counted.
    in_arrival_order = bins[0].head is not None and (bins[0].kind is Kind.LIST or state is State.DEAD)
    if plan.whole and not in_arrival_order:
        return replace(plan, total=lengths[0], size=lengths[0] * size)
    legs = bounds.legs if bounds else _legs(link, bins, lengths, order)
    for leg in legs:
        check_span(bin_of(queue, state, leg.part), leg.span)
    total = sum(leg.span.count for leg in legs)
    return replace(plan, legs=legs, whole=plan.whole and bool(legs), total=total, size=total * size)


def _check_ends(queue: Queue, state: State, order: Order) -> None:
    needed = list(queue.bins[state]) if order.limit or order.keep else []
    if order.action is Action.REQUEUE:
        if state is State.WAITING:
            raise Invalid("Waiting messages are in the queue already. Requeue dead, delayed or active ones.")
        needed += [*queue.bins[state], queue.bins[queue.home][0]]
    if any(bin.head is None for bin in needed):
        choices = '"left" or "right"' if queue.bins[queue.home][0].kind is Kind.LIST else '"min" or "max"'
        raise EndUnknown(
            f"qdeck does not know which end of {queue.name!r} workers take from. "
            f"Give pop = {choices}, in the config or with this action."
        )


def _in_order(plan: Plan, refs: list[Ref]) -> list[Ref]:
    if any((ref.queue_id, ref.state) != (plan.queue.id, plan.state) for ref in refs):
        raise Invalid(f"A ref does not belong to the {plan.state} messages of {plan.queue.name!r}.")

    def place(ref: Ref) -> tuple[int, int]:
        from_right = bin_of(plan.queue, plan.state, ref.part).head is End.RIGHT
        return ref.part, ref.length - ref.index if from_right else ref.index

    return sorted(refs, key=place)


def _legs(link: Link, bins: tuple[Bin, ...], lengths: list[int], order: Order) -> tuple[Leg, ...]:
    wanted = order.limit if order.keep is None else max(0, sum(lengths) - order.keep)
    newest = order.drop == "newest"
    legs = []
    for part in range(len(bins))[:: -1 if newest else 1]:
        share = lengths[part] if wanted is None else min(wanted, lengths[part])
        if not share:
            continue
        span = reader(link, bins[part]).open(skip=0 if newest else lengths[part] - share, firm=True)
        if span and wanted is not None:
            # The bin may have changed since it was measured. Never take more than was asked.
            span = replace(span, count=min(span.count, share))
            wanted -= span.count
        if span:
            legs.append(Leg(part, span))
    return tuple(legs[::-1] if order.front else legs)
