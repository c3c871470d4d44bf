"""From an order to a plan. Planning only reads: give it a draft of the catalog."""

import time
from dataclasses import replace

from queues import codec
from queues.broker.readers.spans import Span, tail_of
from queues.broker.readers.writes import count_writes
from queues.browse.selection import SelectedPage, Selection
from queues.catalog.catalog import Catalog
from queues.errors import Conflict, Invalid
from queues.layouts.capabilities import HasTemplates
from queues.model.message import Ref
from queues.model.queue import End, Kind, State
from queues.operations.fingerprints import with_newest
from queues.operations.manifest import ANY_COUNT, Manifest, picked_names
from queues.operations.plan import COSTLY, MOST_IN_BULK, Confirmation, KeyRange, PartialCount, Plan, Strategy
from queues.operations.request import Action, ActionRequest
from queues.operations.routing import route
from queues.store.scratch import ScratchRecords

COUNTED_FEWER = (
    "The list changed so that qdeck could not tell all its messages from later ones. "
    "It left those in doubt uncounted; ask again to take them."
)


def make_plan(catalog: Catalog, order: ActionRequest, bounds: Confirmation | None = None) -> Plan:
    plan = route(catalog, order, bounds.filter if bounds else order.fixed(catalog.clock.now()))
    if order.action is Action.ADD:
        return replace(plan, strategy=Strategy.ADD)
    selection = plan.selection(catalog)
    measures = [selection.reader(part).measure() for part in range(len(plan.bins))]
    lengths = [length for length, _ in measures]
    plan = replace(
        plan,
        each=max(size for _, size in measures),
        dead_before=selection.length() if plan.state is State.DEAD else 0,
        undo=_undo(order, selection),
    )
    if order.refs:
        refs = _in_order(selection, [codec.parse_ref(text) for text in dict.fromkeys(order.refs)])[
            : order.limit
        ]
        strategy = Strategy.EDIT if order.action is Action.EDIT else Strategy.REFS
        return replace(
            plan, strategy=strategy, refs=tuple(refs[::-1] if plan.backward else refs), total=len(refs)
        )
    if bounds:
        return _within(bounds, plan, selection)
    plan = replace(plan, legs=_legs(selection, lengths, order))
    if selection.filtered:
        return replace(plan, tally=PartialCount())
    return _counted(replace(plan, total=plan.scope), selection)


def count_on(selection: Selection, plan: Plan, seconds: float, scratch: ScratchRecords) -> Plan:
    """Goes on counting a filter's matches. Once it is done, each leg ends at its last match."""
    tally, total, deadline = plan.tally, plan.total, time.monotonic() + seconds
    if tally is None:
        return plan
    listings = [Manifest.listed(scratch, leg) for leg in plan.legs]
    while tally.leg < len(plan.legs) and total != plan.limit:
        leg = plan.legs[tally.leg]
        selected = _next_to_count(selection, leg, tally.span, listings[tally.leg])
        if selected.page.lost and tail_of(leg.span) and COUNTED_FEWER not in plan.caveats:
            plan = replace(plan, caveats=(*plan.caveats, COUNTED_FEWER))
        page, narrowed = selected.page, tally.narrowed
        if picks := selected.picks[: plan.limit and plan.limit - total]:
            through = replace(leg, span=page.through(leg.span, tally.visited + picks[-1] + 1, picks))
            narrowed = (*(each for each in narrowed if each.part != leg.part), through)
            total += len(picks)
        seen, rest = len(page.values), page.rest(len(page.values), 0)
        end = picks[-1] if total == plan.limit else seen
        plan = replace(plan, filter=selection.filter, untimed=plan.untimed + selected.untimed_before(end))
        if rest:
            tally = PartialCount(tally.leg, rest, tally.visited + seen, tally.scanned + seen, narrowed)
        else:
            tally = PartialCount(tally.leg + 1, None, 0, tally.scanned + seen, narrowed)
        if time.monotonic() > deadline:
            return replace(plan, total=total, tally=tally)
    return _counted(replace(plan, total=total, legs=tally.narrowed, tally=None), selection)


def _next_to_count(
    selection: Selection, leg: KeyRange, rest: Span | None, listed: Manifest | None
) -> SelectedPage:
    selection.reader(leg.part).check(rest)
    # Arrivals stand among the listed members, and must not use up the count.
    span = rest or (replace(leg.span, count=ANY_COUNT) if listed else leg.span)
    selected = selection.read(leg.part, span, bodies=False)
    if rest and not tail_of(span):
        selection.check_complete(selected)
    if listed:
        known = listed.select(picked_names(selection, selected))
        return replace(selected, picks=[selected.picks[at] for at in known])
    return selected


def _within(bounds: Confirmation, plan: Plan, selection: Selection) -> Plan:
    if bounds.legs and bounds.heads != plan.bounds.heads:
        raise Conflict("qdeck has learnt the order of these messages since it counted them. Ask again.")
    for leg in bounds.legs:
        selection.reader(leg.part).check(leg.span)
    plan = replace(plan, legs=bounds.legs, total=bounds.total, tally=bounds.tally, untimed=bounds.untimed)
    return plan if plan.tally else _with_strategy(plan, selection)


def _counted(plan: Plan, selection: Selection) -> Plan:
    legs = tuple(with_newest(selection, leg, plan.drops_newest) for leg in plan.legs)
    return _with_strategy(replace(plan, legs=legs), selection)


def _with_strategy(plan: Plan, selection: Selection) -> Plan:
    costly = selection.filtered and plan.total * plan.scope >= COSTLY
    if plan.undo and selection.filtered and not costly:
        plan = replace(plan, undo=Strategy.REINSERT)
    if plan.legs and _is_purge(plan, selection):
        strategy = Strategy.PURGE
    elif _can_shift(plan, selection):
        strategy = Strategy.SHIFT
    elif _has_template(plan, selection):
        strategy = Strategy.BULK
    elif costly and plan.bins[0].may_rotate and not (plan.backward or plan.paced):
        strategy = Strategy.ROTATE
    else:
        strategy = Strategy.PICK
    return replace(plan, strategy=strategy)


def _undo(order: ActionRequest, selection: Selection) -> Strategy | None:
    if order.action is Action.EDIT:
        # The original of a job that keeps its id could not stand beside the edited one.
        return None if selection.layout.by_id else Strategy.REINSERT
    if not order.undo or order.action not in (Action.DELETE, Action.TRIM):
        return None
    return Strategy.REINSERT if order.refs or order.drop == "newest" else Strategy.RESTORE


def _is_purge(plan: Plan, selection: Selection) -> bool:
    everything = plan.action == Action.DELETE and not (plan.limit or plan.paced or selection.filtered)
    return everything and len(plan.bins) == 1 and selection.layout.bare


def _can_shift(plan: Plan, selection: Selection) -> bool:
    """Whether list elements can move as they are, without leaving Redis."""
    if not selection.layout.bare or selection.filtered or plan.backward or plan.paced or len(plan.legs) != 1:
        return False
    if plan.to_the_back or plan.start_at:
        return False
    source, target = plan.bins[0], plan.target.bin if plan.target else plan.bins[0]
    lists = len(plan.bins) == 1 and source.kind is Kind.LIST and target.kind is Kind.LIST
    return lists and not selection.client.apart(source.key, target.key)


def _has_template(plan: Plan, selection: Selection) -> bool:
    """Whether it takes the oldest ids of a framework's bins, with no more to decide for each."""
    if not isinstance(selection.layout, HasTemplates) or selection.filtered or plan.total > MOST_IN_BULK:
        return False
    if plan.action not in (Action.REQUEUE, Action.DELETE, Action.TRIM) or plan.state is State.ACTIVE:
        return False
    together = not plan.target or not selection.client.apart(plan.bins[0].key, plan.target.bin.key)
    return together and not (plan.backward or plan.paced or plan.start_at or plan.to_the_back)


def _in_order(selection: Selection, refs: list[Ref]) -> list[Ref]:
    if any((ref.queue_id, ref.state) != (selection.queue.id, selection.state) for ref in refs):
        raise Invalid(f"A ref does not belong to the {selection.state} messages of {selection.queue.name!r}.")

    def place(ref: Ref) -> tuple[int, int]:
        return ref.part, ref.length - ref.index if selection.bin(ref.part).head is End.RIGHT else ref.index

    return sorted(refs, key=place)


def _legs(selection: Selection, lengths: list[int], order: ActionRequest) -> tuple[KeyRange, ...]:
    """In the order of the bins."""
    wanted = None if selection.filtered else order.limit
    if order.keep is not None:
        wanted = max(0, sum(lengths) - order.keep)
    newest = order.drop == "newest"
    legs = []
    for part in range(len(lengths))[:: -1 if newest else 1]:
        share = lengths[part] if wanted is None else min(wanted, lengths[part])
        if not share and not selection.bins[part].pending:
            continue
        bin = selection.bins[part]
        writes = count_writes(selection.client, bin.key) if bin.kind is Kind.ZSET else None
        span = selection.reader(part).open(skip=0 if newest else lengths[part] - share)
        if span and wanted is not None:
            # The bin may have changed since it was measured. Never take more than was asked.
            span = replace(span, count=min(span.count, share))
            wanted -= span.count
        if span:
            legs.append(KeyRange(part, span, depth=lengths[part] - share if newest else 0, writes=writes))
    return tuple(legs[::-1] if newest else legs)
