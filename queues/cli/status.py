"""Commands that report on all queues."""

import json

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

UNKNOWN = 3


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


@click.command()
@with_deck
def check(deck: Deck, as_json: bool) -> None:
    """Judge the alert rules once. Exits 0 if all is well, 2 if a rule is broken, 3 if that is unknown."""
    checked = deck.alerts.check()
    status, code = "OK", 0
    if checked.broken:
        status, code = "CRITICAL", 2
    elif checked.unknown:
        status, code = "UNKNOWN", UNKNOWN
    if as_json:
        click.echo(json.dumps({"status": status.lower(), **vars(checked)}))
    else:
        lines = [*checked.broken, *checked.unknown] or [f"no rule is broken in {checked.queues:,} queues"]
        # Nagios reads what follows a bar as performance data.
        click.echo(printable(f"QDECK {status}: " + "\n".join(lines)).replace("|", "¦"))
    raise SystemExit(code)
