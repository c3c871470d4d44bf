"""The command for cron and Nagios."""

import json
import sys

import click

from queues.cli.options import with_deck
from queues.deck import Deck
from queues.messages.render import printable

UNKNOWN = 3


@click.command()
@with_deck
def check(deck: Deck, as_json: bool) -> None:
    """Judge the alert rules once. Exits 0 if all is well, 2 if a rule is broken, 3 if that is unknown.

    It is unknown too if there is no queue at all.
    """
    checked = deck.alerts.check()
    if not checked.queues and not all(each.error for each in checked.samples.values()):
        checked.unknown += [
            "no queue was found, so nothing was judged",
            *deck.no_queue_lines(checked.samples),
        ]
    elif checked.only_unsure and (elsewhere := deck.other_database_lines(checked.samples)):
        checked.unknown += ["no key is known to be a queue; name yours in a [[queue]]", *elsewhere]
    checked.unknown[:] = map(deck.catalog.mask.keys_in, checked.unknown)
    status, code = "OK", 0
    if checked.broken:
        status, code = "CRITICAL", 2
    elif checked.unknown:
        status, code = "UNKNOWN", UNKNOWN
    if as_json:
        found = {"queues": checked.queues, "broken": checked.broken, "unknown": checked.unknown}
        click.echo(json.dumps({"status": status.lower(), **found}))
    else:
        queues = f"{checked.queues:,} queue{'s' * (checked.queues != 1)}"
        lines = [*checked.broken, *checked.unknown] or [f"no rule is broken in {queues}"]
        text = printable(f"QDECK {status}: " + "\n".join(lines))
        # Nagios reads what follows a bar as performance data. A person may need to copy an ACL rule with one.
        click.echo(text if sys.stdout.isatty() else text.replace("|", "¦"))
    for warning in deck.monitor.role_warnings(checked.samples):
        click.echo(printable(warning), err=True)
    raise SystemExit(code)
