"""Commands that export and import files."""

import sys
from typing import IO, Any

import click

from queues.cli.actions import asks_first, confirm_target_option, pop_option
from queues.cli.messages import select
from queues.cli.options import STATE, filter_options, find_queue, queue_options, with_deck
from queues.cli.output import progress_bar
from queues.cli.progress import INTERRUPTED, Asking, carry_out, confirm, operator
from queues.deck import Deck
from queues.errors import Invalid


@click.command()
@queue_options
@click.option("--state", type=STATE)
@filter_options
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N.")
@with_deck
def export(deck: Deck, limit: int | None, as_json: bool, **given: Any) -> None:
    """Write messages to standard output as JSON Lines: exact, unmasked and logged."""
    count = 0
    with progress_bar() as bar:
        task = bar.add_task("Exporting", total=limit)
        try:
            for lines in deck.export(select(deck, **given), limit, operator()):
                sys.stdout.buffer.write(lines)
                bar.update(task, completed=(count := count + lines.count(b"\n")))
        except KeyboardInterrupt:
            click.echo(f"Cancelled. The file is incomplete, with about {count:,} messages.", err=True)
            sys.exit(INTERRUPTED)


@click.command("import")
@queue_options
@click.argument("file", type=click.File("rb"))
@click.option("--state", type=STATE)
@pop_option
@confirm_target_option
@asks_first
def import_(deck: Deck, asking: Asking, file: IO[bytes], **given: Any) -> None:
    """Add the messages of an exported file. One bad line, and none is added."""
    if file is sys.stdin.buffer and not (asking.yes or asking.dry_run):
        raise Invalid("Standard input holds the file, so qdeck cannot ask. Give --yes.")
    find_queue(deck, given["queue"], given["server"], given["layout"])
    if asking.dry_run:
        confirm(deck.operations.preview_import(file, given), asking)
    order = deck.operations.upload(file, given)
    try:
        carry_out(deck, order, asking)
    finally:
        deck.operations.discard(order)
