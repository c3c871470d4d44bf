"""The options that commands share, and the deck that they lead to."""

from collections.abc import Callable
from contextlib import closing
from functools import wraps
from pathlib import Path
from typing import Any

import click

from queues.config.loading import load_settings
from queues.deck import Deck

Command = Callable[..., None]


def source_options(command: Command) -> Command:
    path = click.Path(path_type=Path)
    for option in (
        click.option("--data", type=path, metavar="DIR", help="The data folder. [env: QDECK_DATA]"),
        click.option("--config", type=path, metavar="FILE", help="The config file. [default: qdeck.toml]"),
        click.option("--redis", metavar="URL", help="The server. [env: REDIS_URL]"),
    ):
        command = option(command)
    return command


def with_deck(command: Command) -> Command:
    """Hands a command the deck that its options describe. It needs no running dashboard."""

    @source_options
    @click.option("--json", "as_json", is_flag=True, help="Print JSON, as the API would answer.")
    @wraps(command)
    def call(redis: str | None, config: Path | None, data: Path | None, **rest: Any) -> None:
        with closing(Deck(load_settings(config, redis=redis, data=data))) as deck:
            command(deck, **rest)

    return call
