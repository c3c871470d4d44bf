"""Commands that report on all queues."""

import click

from queues.cli.options import with_deck
from queues.cli.output import print_json
from queues.cli.queue_table import print_queues
from queues.deck import Deck
from queues.errors import Unreachable
from queues.messages.render import printable
from queues.monitor.families import fold
from queues.schemas.queues import QueuesSchema


@click.command()
@click.argument("pattern", metavar="[GLOB]", required=False)
@click.option("--all", "everything", is_flag=True, help="Also list the keys that are not queues.")
@with_deck
def ls(deck: Deck, as_json: bool, pattern: str | None, everything: bool) -> None:
    """List the queues, worst first. A family is one line, unless GLOB is given.

    In, out and firing alerts come from a running dashboard.
    """
    overview = deck.monitor.look_now()
    rows = deck.monitor.listed(overview, pattern, None, everything)
    if as_json:
        print_json(QueuesSchema.of(overview, rows, deck.catalog.mask))
    elif rows:
        print_queues(overview, fold(rows) if pattern is None else rows, deck.catalog.mask)
    if errors := [sample.error for sample in overview.samples.values() if sample.error]:
        raise Unreachable("\n".join(errors))
    notes = [note for sample in overview.samples.values() for note in sample.notes] if rows else []
    for warning in (*notes, *deck.monitor.role_warnings(overview.samples)):
        click.echo(printable(warning), err=True)
    if rows or as_json:
        return
    if pattern is None:
        click.echo("No queues found. Redis deletes empty lists, so name an idle queue in qdeck.toml.")
        click.echo(printable("\n".join(deck.no_queue_lines(overview.samples))))
    else:
        click.echo(printable(f"No queue matches {pattern}."))
