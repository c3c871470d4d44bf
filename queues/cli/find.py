"""The command that searches all queues."""

from dataclasses import replace

import click

from queues import phrases
from queues.browse.find import Hit, SearchCursor
from queues.cli.jobs import run_line
from queues.cli.options import valid, with_deck
from queues.cli.output import print_json, progress_bar
from queues.deck import Deck
from queues.messages.render import printable
from queues.messages.search import TypedFilter
from queues.monitor.runs.search import FoundRuns
from queues.schemas.messages import SearchSchema

PARTLY = 3


@click.command()
@click.argument("text")
@click.option("--limit", type=click.IntRange(1, 100_000), default=1000, show_default=True, metavar="N")
@click.option("--as-text", is_flag=True, help="Read a framework's jobs even if one has this id.")
@with_deck
def find(deck: Deck, text: str, limit: int, as_text: bool, as_json: bool) -> None:
    """Find a job by its id or text, in all queues and runs. Exits 3 if a part could not be read."""
    valid(TypedFilter, match=text)
    skipped = [sample.error for sample in deck.monitor.look_now().samples.values() if sample.error]
    search, hits = SearchCursor(text, () if as_text else None), list[Hit]()
    with progress_bar() as bar:
        task = bar.add_task("Searching")
        while True:
            found = deck.find(search, 0.3, limit - len(hits))
            search, hits, skipped = found.search, hits + found.hits, skipped + found.skipped
            bar.update(task, total=found.queues, completed=found.searched)
            if found.finished or len(hits) >= limit:
                break
    hits = sorted(hits, key=lambda hit: -hit.closeness)[:limit]
    ran, with_server = deck.jobs.find(text), len(deck.catalog.clients) > 1
    ran = replace(ran, runs=ran.runs[:limit], more=ran.more or len(ran.runs) > limit)
    if as_json:
        print_json(SearchSchema.of(replace(found, hits=hits, skipped=skipped), ran, deck.cipher))
    else:
        _print(hits, ran, with_server)
    for each in skipped:
        click.echo(printable(f"Not searched: {each}"), err=True)
    if not found.finished:
        click.echo(f"Stopped after {len(hits):,} hits. --limit allows more.", err=True)
    elif search.by_id:
        click.echo(
            "It is a job's id, so that framework's other jobs were not read. --as-text reads them.", err=True
        )
    raise SystemExit(PARTLY if skipped else 0)


def _print(hits: list[Hit], ran: FoundRuns, with_server: bool) -> None:
    for hit in hits:
        click.echo(_line(hit, with_server))
    for run in ran.runs:
        click.echo(run_line(run, with_server))
    if ran.more:
        click.echo("More runs may match. `qdeck runs --match` lists them.", err=True)
    if not hits and not ran.runs:
        click.echo("No message matches.")
        click.echo(f"No run matches. {ran.reach}", err=True)
        click.echo(
            "Of other jobs that succeeded, only those in a queue's done state were searched.", err=True
        )


def _line(hit: Hit, with_server: bool) -> str:
    state = str(hit.message.ref.state)
    if hit.place:
        state += f", number {hit.place:,}"
    if hit.wait is not None:
        state += f", runs in about {phrases.duration(hit.wait)}"
    queue = f"{hit.queue.name} on {hit.queue.server}" if with_server else hit.queue.name
    return printable(f"{queue} ({state}): {hit.message.preview}")
