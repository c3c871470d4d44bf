"""How commands print an answer, a table and their progress."""

import click
from pydantic import BaseModel
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table


def print_json(answer: BaseModel) -> None:
    click.echo(answer.model_dump_json(ensure_ascii=True))


def bare_table(*columns: Column | str) -> Table:
    return Table(*columns, box=None, pad_edge=False)


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
