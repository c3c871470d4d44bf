"""The table that `qdeck ls` prints."""

from rich.console import Console
from rich.table import Column
from rich.text import Text

from queues.cli.output import bare_table
from queues.messages.render import printable
from queues.model.health import Level
from queues.model.queue import State
from queues.model.sample import Reading
from queues.monitor.figures import KEEPING_UP, flow_text, keeping_up
from queues.monitor.overview import SHOWN_STATES, Overview, Row

_STYLES = {Level.CRITICAL: "red", Level.WARNING: "yellow"}
_FIGURES = (*SHOWN_STATES, "in", "out")


def print_queues(overview: Overview, rows: list[Row]) -> None:
    figures = (Column(name, justify="right", no_wrap=True) for name in _FIGURES)
    table = bare_table(
        Column("queue", overflow="fold"), "layout", *figures, Column("health", overflow="fold")
    )
    for row in rows:
        reading, health = row.reading, row.health
        stale = overview.samples[reading.server].error
        table.add_row(
            Text(printable(reading.name)),
            reading.layout,
            *(["-"] * len(_FIGURES) if stale else _figures(reading)),
            Text(printable(f"{health.level}: {health.summary}"), _STYLES.get(health.level, "")),
        )
    Console().print(table)


def _figures(reading: Reading) -> list[str]:
    counts = {state: f"{count:,}" for state, count in reading.counts.items()}
    if reading.backlog_is_lower_bound:
        counts[State.WAITING] = f"≥ {reading.backlog:,}"
    cells = [counts.get(state, "-") for state in SHOWN_STATES]
    if flow := flow_text(reading):
        return [*cells, flow.inflow, flow.outflow]
    return [*cells, "-", KEEPING_UP if keeping_up(reading) else "-"]
