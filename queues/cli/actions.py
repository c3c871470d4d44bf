"""Commands that change a queue."""

from functools import wraps
from typing import Any, get_args

import click

from queues.cli.options import (
    STATE,
    Command,
    filter_options,
    find_queue,
    operator,
    queue_options,
    valid,
    with_deck,
)
from queues.cli.progress import Asking, carry_out, confirm, follow
from queues.config.schema import Pop
from queues.deck import Deck
from queues.model.queue import End
from queues.operations.actions.messages import SELECTORS
from queues.operations.actions.registry import ACTIONS
from queues.operations.request import ActionRequest


def asks_first(command: Command) -> Command:
    @click.option("--yes", "-y", is_flag=True, help="Do not ask.")
    @click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")
    @wraps(command)
    def call(deck: Deck, yes: bool, dry_run: bool, as_json: bool, **rest: Any) -> None:
        command(deck, Asking(yes, dry_run, as_json), **rest)

    return with_deck(call)


pop_option = click.option(
    "--pop",
    type=click.Choice(get_args(get_args(Pop)[0])),
    help="The end that workers take from, if it is unknown.",
)
confirm_target_option = click.option(
    "--confirm-target", is_flag=True, help="Allow a write to a key that has never been seen."
)
no_undo_option = click.option("--no-undo", is_flag=True, help="Free the memory at once, and for good.")
limit_option = click.option("--limit", type=int, metavar="N", help="Only the first N.")
rate_option = click.option("--rate", type=float, metavar="N", help="At most N a second.")


def _request(deck: Deck, action: str, **given: Any) -> ActionRequest:
    find_queue(deck, given["queue"], given["server"], given["layout"])
    takes_a_selection = ACTIONS[action].fields >= SELECTORS
    if takes_a_selection and all(given.get(name) is None for name in SELECTORS):
        given["all"] = True
    return valid(ActionRequest, action=action, **given)


@click.command()
@queue_options
@click.option("--state", type=STATE, help="[default: dead; active with --worker or --held-for]")
@filter_options
@limit_option
@rate_option
@click.option("--max-depth", type=int, metavar="N", help="Pause while the queue holds N or more.")
@click.option("--keep-going", is_flag=True, help="With a pace: do not stop if most come back dead.")
@click.option("--accept-risk", is_flag=True, help="Also send failures that may repeat or lose other tasks.")
@click.option("--at", metavar="TIME", help="Later: after a wait such as 30m, or at a UTC time.")
@click.option("--front", is_flag=True, help="To the front of the line.")
@click.option("--no-undo", is_flag=True, help="Keep no copy of hand-made dead letters.")
@pop_option
@confirm_target_option
@asks_first
def requeue(deck: Deck, asking: Asking, keep_going: bool, no_undo: bool, **given: Any) -> None:
    """Put dead letters back in their queue. With --state, parked or waiting messages go to its back."""
    carry_out(
        deck, _request(deck, "requeue", stop_if_failing=not keep_going, undo=not no_undo, **given), asking
    )


@click.command()
@queue_options
@filter_options
@limit_option
@rate_option
@pop_option
@asks_first
def park(deck: Deck, asking: Asking, **given: Any) -> None:
    """Set waiting messages aside. Return them with requeue --state parked."""
    carry_out(deck, _request(deck, "park", **given), asking)


@click.command()
@queue_options
@click.option("--to", "target", required=True, metavar="QUEUE", help="A queue of the same server.")
@click.option("--state", type=STATE, default="waiting", show_default=True)
@filter_options
@limit_option
@rate_option
@click.option("--front", is_flag=True, help="To the front of the line.")
@pop_option
@confirm_target_option
@asks_first
def move(deck: Deck, asking: Asking, **given: Any) -> None:
    """Move messages to another hand-made queue."""
    carry_out(deck, _request(deck, "move", **given), asking)


@click.command()
@queue_options
@click.option("--state", type=STATE, help="[default: waiting; dead with --cause]")
@filter_options
@limit_option
@rate_option
@no_undo_option
@pop_option
@asks_first
def purge(deck: Deck, asking: Asking, no_undo: bool, **given: Any) -> None:
    """Delete messages. They can be restored with undo."""
    if not any(given[name] for name in ("state", "cause", "worker", "held_for")):
        given["state"] = "waiting"
    carry_out(deck, _request(deck, "delete", undo=not no_undo, **given), asking)


@click.command()
@queue_options
@click.option("--state", type=STATE)
@click.option("--keep", type=int, required=True, metavar="N")
@click.option(
    "--drop",
    type=click.Choice(["oldest", "newest"]),
    default="oldest",
    show_default=True,
    help="Of waiting messages, oldest means the next in line, and newest the last.",
)
@click.option(
    "--dead-oldest",
    type=click.Choice([end.value for end in End]),
    help="Where the oldest dead letter stands, if it is unknown.",
)
@no_undo_option
@pop_option
@asks_first
def trim(deck: Deck, asking: Asking, no_undo: bool, **given: Any) -> None:
    """Delete all but N messages."""
    carry_out(deck, _request(deck, "trim", undo=not no_undo, **given), asking)


@click.command()
@click.argument("id")
@click.option(
    "--taken",
    is_flag=True,
    help="For a requeue: also restore those that left the queue and are not known to have finished.",
)
@pop_option
@asks_first
def undo(deck: Deck, asking: Asking, id: str, pop: str | None, taken: bool) -> None:
    """Restore what an operation removed, or take back the requeued messages that still wait."""
    if not asking.dry_run:
        deck.operations.recover_operation(id)
    if plan := deck.operations.preview_undo(id, pop, taken):
        confirm(deck, plan, asking)
    else:
        click.echo("It has been undone already, so nothing more is changed. That undo's outcome:", err=True)
    follow(deck, lambda: deck.operations.undo(id, operator(), pop, taken), asking)


all_queues_option = click.option("--all", is_flag=True, help="For RQ, which can only do it for every queue.")


@click.command()
@queue_options
@click.option(
    "--for", "resume_after", metavar="TIME", help="Such as 30m. A running dashboard then resumes it."
)
@all_queues_option
@asks_first
def pause(deck: Deck, asking: Asking, **given: Any) -> None:
    """Stop workers from taking new jobs."""
    carry_out(deck, _request(deck, "pause", **given), asking)


@click.command()
@queue_options
@all_queues_option
@asks_first
def resume(deck: Deck, asking: Asking, **given: Any) -> None:
    """Let workers take jobs again."""
    carry_out(deck, _request(deck, "resume", **given), asking)


@click.command("enable-events")
@queue_options
@asks_first
def enable_events(deck: Deck, asking: Asking, **given: Any) -> None:
    """Have Celery's workers send task events. A running dashboard keeps them on."""
    carry_out(deck, _request(deck, "enable_events", **given), asking)


@click.command("disable-events")
@queue_options
@asks_first
def disable_events(deck: Deck, asking: Asking, **given: Any) -> None:
    """Have Celery's workers stop sending task events."""
    carry_out(deck, _request(deck, "disable_events", **given), asking)


@click.command("add-job")
@queue_options
@click.argument("job_name", metavar="NAME")
@click.argument("body", metavar="[DATA]", required=False)
@click.option("--front", is_flag=True, help="To the front of the line.")
@asks_first
def add_job(deck: Deck, asking: Asking, **given: Any) -> None:
    """Add a job to a queue of Celery, BullMQ, Bull or Sidekiq. DATA is JSON."""
    carry_out(deck, _request(deck, "add_job", **given), asking)
