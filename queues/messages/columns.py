"""Chosen fields of a message, as the cells of its row."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from queues.messages.decode import decode
from queues.messages.fields import field, moment, names_a_time
from queues.messages.mask.mask import Mask
from queues.messages.render import compact, one_line

MOST_COLUMNS = 6

_NUMBER = re.compile(r"[\d.eE+]+")


class Cell(NamedTuple):
    path: str
    text: str | None
    """None if the message lacks the field."""
    time: float | None


def parse_columns(text: str) -> list[str]:
    paths = list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
    if len(paths) > MOST_COLUMNS:
        raise ValueError(f"names {len(paths)} fields, and a row has room for {MOST_COLUMNS}")
    return paths


def cells_of(paths: Sequence[str], mask: Mask, body: bytes) -> list[Cell]:
    value = mask.apply(decode(body)).value if paths else None
    return [_cell(path, field(value, path)) for path in paths]


def time_in(path: str, value: Any) -> float | None:
    """An id of ten digits looks like Unix time, so a number is a time only if its name says so."""
    if isinstance(value, str) and _NUMBER.fullmatch(value) and not names_a_time(path):
        return None
    return moment(value)


def _cell(path: str, value: Any) -> Cell:
    if value is None:
        return Cell(path, None, None)
    return Cell(
        path, one_line(value if isinstance(value, str) else compact(value), 200), time_in(path, value)
    )
