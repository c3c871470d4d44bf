"""Measured figures beside their targets."""

import os
import platform
from dataclasses import dataclass

import psutil
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

console = Console(width=110)


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def target(self) -> str:
        bounds = (("≥", self.at_least), ("≤", self.at_most))
        return ", ".join(f"{sign} {bound:g} {self.unit}" for sign, bound in bounds if bound is not None)

    @property
    def met(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        too_low = self.at_least is not None and self.value < self.at_least
        return not (too_high or too_low)


@dataclass(frozen=True)
class Section:
    title: str
    figures: list[Figure]


def show_machine() -> None:
    memory, load = psutil.virtual_memory().total / 2**30, psutil.getloadavg()[0]
    console.print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"Python {platform.python_version()}, load average {load:.1f}\n",
        highlight=False,
    )


def show(section: Section) -> None:
    numbers = (Column(heading, justify="right", no_wrap=True) for heading in ("measured", "target"))
    table = Table("", *numbers, "", "", title=section.title, title_justify="left", box=None)
    for figure in section.figures:
        verdict = Text("met", "green") if figure.met else Text("MISSED", "bold red")
        value = f"{figure.value:,.{0 if figure.value >= 1000 else 2}f} {figure.unit}"
        table.add_row(figure.name, value, figure.target, verdict if figure.target else "", figure.note)
    console.print(table, "")
