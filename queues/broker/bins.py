"""The reader and the counting command for each kind of bin."""

from typing import Any

from queues.broker.link import Link
from queues.broker.lists import ListReader
from queues.broker.spans import Reader, Span
from queues.broker.zsets import ZsetReader
from queues.errors import Conflict
from queues.model import Bin, Command, Kind

_READERS: dict[Kind, type[Reader[Any]]] = {Kind.LIST: ListReader, Kind.ZSET: ZsetReader}


def reader(link: Link, bin: Bin) -> Reader[Span]:
    return _READERS[bin.kind](link, bin)


def length_command(bin: Bin) -> Command:
    return (_READERS[bin.kind].LENGTH, bin.key)


def check_span(bin: Bin, span: Span | None) -> None:
    """For a span that comes from a request."""
    if span and not isinstance(span, _READERS[bin.kind].SPAN):
        raise Conflict("The queue has changed its type since this page was read. Load it again.")
