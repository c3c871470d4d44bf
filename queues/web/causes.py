"""The causes on a queue's page."""

import threading
from collections import defaultdict

from flask import Blueprint, render_template, request

from queues.web.context import deck
from queues.web.view import asked_view

# Tabs that ask together would each count the same pile. In turn, they go on from one another.
_COUNTING: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

blueprint = Blueprint("causes", __name__)


@blueprint.get("/queue/causes")
def panel() -> str:
    view, selection, values = asked_view()
    by = view.cause.partition(":")[2] or None if view.cause else view.by
    with _COUNTING[selection.queue.server]:
        grouping = deck().causes(selection.queue, selection.state, by, lenient="refresh" in request.args)
    return render_template("queue/causes.html", **values, by=by, grouping=grouping)
