"""Commands that read a queue's messages."""

from typing import Any

import click
from rich.console import Console
from rich.table import Column
from rich.text import Text

from queues.browse.selection import Selection
from queues.cli.options import STATE, filter_options, find_queue, queue_options, valid, with_deck
from queues.cli.output import bare_table, print_json, progress_bar
from queues.deck import Deck
from queues.messages.search import TypedFilter
from queues.model.queue import State
from queues.operations import wording
from queues.schemas import CausesSchema, MessagesSchema


def select(
    deck: Deck, queue: str, server: str | None, layout: str | None, state: str | None, **given: Any
) -> Selection:
    filter = valid(TypedFilter, **given).fixed()
    usual = State.DEAD if filter.cause else None
    chosen = State(state) if state else usual
    return deck.select(find_queue(deck, queue, server, layout), chosen, filter)


@click.command()
@queue_options
@click.option("--state", type=STATE)
@filter_options
@click.option("--limit", type=click.IntRange(1, 1000), default=20, show_default=True, metavar="N")
@click.option("--backward", is_flag=True, help="Start from the other end.")
@with_deck
def peek(deck: Deck, limit: int, backward: bool, as_json: bool, **given: Any) -> None:
    """Show the next messages, with their secrets masked."""
    selection = select(deck, **given)
    listing = selection.listing(limit, selection.start(backward=backward))
    if as_json:
        print_json(MessagesSchema.of(listing, deck.cipher))
    elif listing.messages:
        errors = [Column("error", overflow="fold", style="red")] * any(
            each.error for each in listing.messages
        )
        table = bare_table(Column("bytes", justify="right"), *errors, Column("body", overflow="fold"))
        for each in listing.messages:
            table.add_row(f"{len(each.body):,}", *[Text(each.error or "")] * len(errors), Text(each.preview))
        Console().print(table)
    else:
        click.echo("No message matches." if selection.filter else f"There are no {selection.state} messages.")
    _say_untimed(listing.untimed)


def _say_untimed(count: int) -> None:
    if count:
        click.echo(wording.untimed(count), err=True)


@click.command()
@queue_options
@click.option("--by", metavar="FIELD", help="Group by a field, in place of the error.")
@filter_options
@with_deck
def causes(
    deck: Deck,
    queue: str,
    server: str | None,
    layout: str | None,
    by: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Group dead letters by their error. With --cause, list that cause's variants."""
    within = valid(TypedFilter, **given)
    found = find_queue(deck, queue, server, layout)
    with progress_bar() as bar:
        task = bar.add_task("Counting")
        while (grouping := deck.causes(found, State.DEAD, by, within)).cursor:
            bar.update(task, total=grouping.length, completed=grouping.scanned)
    if as_json:
        print_json(CausesSchema.of(grouping, deck.cipher))
        return
    table = bare_table(
        Column("count", justify="right"), Column("cause", overflow="fold"), Column("id", no_wrap=True)
    )
    for cause in grouping.largest_first:
        table.add_row(f"{cause.count:,}", Text(cause.summary), Text(cause.id))
    if grouping.others:
        table.add_row(f"{grouping.others:,}", "(other causes)")
    nothing = "No message matches." if grouping.filter else "There are no dead letters."
    Console().print(table if table.rows else nothing)
    _say_untimed(grouping.untimed)
