"""The causes on a queue's page, the variants of one, and the shares of any other state."""

import threading
from collections import defaultdict
from functools import partial

from flask import Blueprint, render_template, request

from queues.browse.breakdown import Breakdown, Grouping
from queues.browse.shares import FRESH, Shares
from queues.messages.causes import field_of
from queues.messages.search import TypedFilter
from queues.model.queue import State
from queues.operations import wording
from queues.web.cache import shared
from queues.web.context import deck
from queues.web.view import asked_view

TURN = 1
"""Seconds that a request waits for its turn to count."""

# Tabs that ask together would each count the same messages. In turn, they go on from one another.
_COUNTING: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

blueprint = Blueprint("causes", __name__)


@blueprint.get("/queue/causes")
def panel() -> str:
    """`cause` is the one to mark as chosen or, with `variants`, the one to open."""
    view, selection, values = asked_view()
    search = {name: value for name, value in view.filter.items() if name != "cause"}
    opened = view.cause if "variants" in request.args else None
    by = field_of(view.cause) if view.cause else view.by
    within = TypedFilter.model_validate(search | {"cause": opened})
    breakdown = deck().breakdown(selection.queue, selection.state, by, within)
    grouping = _in_turn(breakdown, _COUNTING[selection.queue.server], selection.patience)
    untimed = wording.untimed(grouping.untimed) if grouping.untimed else None
    return render_template(
        "queue/causes.html", **values, by=by, within=search, opened=opened, grouping=grouping, untimed=untimed
    )


@blueprint.get("/queue/shares")
def shares() -> str:
    return shared(_shares)


def _shares() -> str:
    view, selection, values = asked_view()
    search = {name: value for name, value in view.filter.items() if name != "cause"}
    select = partial(deck().select, selection.queue, selection.state)
    by = (field_of(view.cause) if view.cause else None) or view.by
    makeup = Shares(select, TypedFilter.model_validate(search), deck().store).by(by)
    template = "queue/suggested.html" if selection.state is State.DEAD else "queue/shares.html"
    return render_template(template, **values, within=search, makeup=makeup, every=FRESH)


def _in_turn(breakdown: Breakdown, lock: threading.Lock, patience: float) -> Grouping:
    if not lock.acquire(timeout=TURN):
        return breakdown.so_far()
    try:
        return breakdown.refresh(patience) if "refresh" in request.args else breakdown.count(patience)
    finally:
        lock.release()
