"""Commands that report on all queues."""

import click
from rich.console import Console
from rich.table import Column
from rich.text import Text

from queues.cli.options import with_deck
from queues.cli.output import bare_table, print_json
from queues.deck import Deck
from queues.errors import Unreachable
from queues.messages.render import printable
from queues.monitor.overview import SHOWN_STATES
from queues.schemas import QueuesSchema


@click.command()
@with_deck
def ls(deck: Deck, as_json: bool) -> None:
    """List every queue with its counts."""
    answer = QueuesSchema.of(deck.monitor.look_now())
    if as_json:
        print_json(answer)
    elif answer.queues:
        counts = (Column(state, justify="right", no_wrap=True) for state in SHOWN_STATES)
        table = bare_table(Column("queue", overflow="fold"), "layout", *counts, "")
        for queue in answer.queues:
            numbers = ("-" if count is None else f"{count:,}" for _, count in queue.counts)
            table.add_row(
                Text(printable(queue.name)), queue.layout, *numbers, Text(printable(queue.error or ""), "red")
            )
        Console().print(table)
    if errors := [server.error for server in answer.servers if server.error]:
        raise Unreachable("\n".join(errors))
    if not answer.queues and not as_json:
        click.echo("No queues found. Redis deletes empty lists, so name an idle queue in qdeck.toml.")
