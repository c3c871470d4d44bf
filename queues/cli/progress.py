"""Asking before a change, showing its progress, and ending with the right exit code."""

import json
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass

import click
from rich.markup import escape

from queues.cli.options import INTERRUPTED, operator
from queues.cli.output import print_json, progress_bar
from queues.deck import Deck
from queues.errors import Problem
from queues.messages.render import printable
from queues.operations import wording
from queues.operations.plan import Plan
from queues.operations.request import ActionRequest
from queues.schemas.operations import OperationSchema
from queues.store.operations import Operation, Status

FAILED, PARTLY = 1, 3


@dataclass(frozen=True)
class Asking:
    yes: bool
    dry_run: bool
    as_json: bool


def carry_out(deck: Deck, request: ActionRequest, asking: Asking) -> None:
    if not asking.dry_run:
        deck.operations.recover(deck.operations.named_queue(request))
    plan = deck.operations.preview(request, dry_run=asking.dry_run)
    with progress_bar() as bar:
        task = bar.add_task("Counting", total=plan.scope)
        while plan.partial_count:
            bar.update(task, completed=plan.partial_count.scanned)
            plan = deck.operations.preview(request, plan.confirmation, dry_run=asking.dry_run)
    if plan.target and plan.target_unseen and not request.confirm_target and not asking.dry_run:
        _confirm_target(deck.catalog.mask.key(plan.target.bin.key), asking)
        request = request.model_copy(update={"confirm_target": True})
    confirm(deck, plan, asking)
    follow(deck, lambda: deck.operations.start(request, operator(), plan.confirmation), asking)


def confirm(deck: Deck, plan: Plan, asking: Asking) -> None:
    """Returns only if the change is to be made."""
    summary, queue = deck.catalog.mask.summary(wording.summary(plan)), plan.queue
    text = printable(f"{summary}, in {queue.name} on {queue.server}")
    untimed = wording.untimed(plan.untimed) if plan.untimed else None
    for caveat in filter(None, (untimed, *wording.staying(plan), *plan.caveats, wording.below_cap(plan))):
        click.echo(printable(caveat), err=True)
    if plan.forecast.risks and not plan.accepts_risk:
        click.echo("To accept that risk, give --accept-risk.", err=True)
    if asking.dry_run:
        if plan.target and plan.target_unseen:
            click.echo(printable(_unseen(deck.catalog.mask.key(plan.target.bin.key))), err=True)
        facts = {"action": plan.action, "server": queue.server, "queue": queue.name, "state": plan.state}
        report = json.dumps({"dry_run": True, **facts, "total": plan.moving, "summary": summary})
        click.echo(report if asking.as_json else f"Would {text[0].lower()}{text[1:]}.")
        sys.exit(0)
    if not asking.yes and plan.moving:
        _ask(f"{text}?", "Give --yes to act without being asked.")


def _confirm_target(key: str, asking: Asking) -> None:
    """--yes does not answer this, since a script that has it may meet such a key at any time."""
    advice = "Give --confirm-target (confirm_target in the API) to write to it all the same."
    if asking.yes:
        raise Problem(f"{_unseen(key)} Nothing was changed. {advice}")
    _ask(printable(f"{_unseen(key)} Write to it all the same?"), advice)


def _unseen(key: str) -> str:
    return f"qdeck has never seen the key {key}, so perhaps no worker reads it."


def _ask(question: str, advice: str) -> None:
    try:
        if not click.confirm(question, err=True):
            raise Problem("Nothing was changed.")
    except click.Abort as abort:
        # click reports Ctrl-C and the end of input alike.
        if isinstance(abort.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise Problem(f"Nothing was changed. {advice}") from None


def follow(deck: Deck, start: Callable[[], Operation], asking: Asking) -> None:
    """Ctrl-C cancels after the current batch, so the count that is printed is exact."""
    interrupted = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: interrupted.set())
    operation = start()
    with progress_bar() as bar:
        task = bar.add_task("")
        while operation.running and operation.owner:
            if interrupted.is_set() and not operation.cancelling:
                deck.operations.cancel(operation.id, operator())
            deck.executor.keep_own()
            text = escape(printable(operation.note or operation.summary))
            bar.update(task, description=text, total=operation.total, completed=operation.changed)
            operation = deck.operations.wait(operation.id, 0.2)
    if asking.as_json:
        print_json(OperationSchema.of(operation))
    elif operation.scheduled:
        click.echo(printable(f"Scheduled: {operation.summary}. A running dashboard will start it."))
    else:
        undo = f" To undo: qdeck undo {operation.id}" if operation.undoable else ""
        click.echo(printable(wording.outcome(operation)) + undo)
    codes: dict[str, int] = {Status.CANCELLED: INTERRUPTED, Status.FAILED: FAILED}
    sys.exit(codes.get(operation.status, PARTLY if operation.refused else 0))
