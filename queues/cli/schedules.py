"""Commands on schedules."""

from typing import Any

import click
from rich.console import Console
from rich.table import Column
from rich.text import Text

from queues import phrases
from queues.cli.actions import asks_first
from queues.cli.options import Command, valid, with_deck
from queues.cli.output import bare_table, print_json
from queues.cli.progress import Asking, carry_out
from queues.deck import Deck
from queues.errors import Unreachable
from queues.messages.render import printable
from queues.monitor.schedules.query import SchedulesQuery
from queues.monitor.schedules.schedule import Schedule
from queues.monitor.schedules.schemas import SchedulesSchema
from queues.operations.request import ActionRequest

_COLUMNS = ("schedule", "queue", "rule", "last", "next", "status")


def _place_options(command: Command) -> Command:
    command = click.option("--layout", help="Only this framework.")(command)
    command = click.option("--server", help="Only this server.")(command)
    return click.option("--queue", help="Only this queue.")(command)


@click.command()
@_place_options
@with_deck
def schedules(deck: Deck, as_json: bool, **given: Any) -> None:
    """List the schedules, worst first, with their last and next runs."""
    report, now = deck.schedules.look_now(valid(SchedulesQuery, **given)), deck.clock.now()
    if len(report.unread) == len(deck.catalog.clients):
        raise Unreachable(" ".join(report.unread))
    if as_json:
        print_json(SchedulesSchema.of(report, now))
        return
    if report.schedules:
        _print_rows(report.schedules, now, len(deck.catalog.clients) > 1)
    else:
        click.echo("No schedule was found.")
    for note in (*report.unread, *report.notes):
        click.echo(printable(note), err=True)


def _print_rows(rows: list[Schedule], now: float, with_server: bool) -> None:
    table, console = bare_table(*(Column(name, overflow="fold") for name in _COLUMNS)), Console()
    console.width = console.width if console.is_terminal else 10_000
    for row in rows:
        queue = (row.queue or "-") + (f" on {row.queue_server or row.server}" if with_server else "")
        rule = (row.every or "-") + (f" ({row.zone})" if row.zone else "")
        times = ("-" if at is None else phrases.relative(at - now) for at in (row.last_at, row.next_at))
        cells = (Text(printable(text)) for text in (row.name, queue, rule, *times))
        table.add_row(*cells, Text(printable(row.status(now)), "red" if row.missed else ""))
    console.print(table)


@click.command("run-schedule")
@click.argument("schedule", metavar="NAME")
@_place_options
@asks_first
def run_schedule(deck: Deck, asking: Asking, queue: str | None, **given: Any) -> None:
    """Add one job as a schedule would, and leave the series alone."""
    request = valid(ActionRequest, action="run_schedule", queue=queue or "", **given)
    deck.monitor.sample_all()
    carry_out(deck, request, asking)
