"""The reader and the counting command for each kind of bin."""

from typing import Any

from queues.broker.link import Link
from queues.broker.lists import ListReader
from queues.broker.spans import Reader, Span
from queues.broker.streams import StreamReader
from queues.broker.zsets import ZsetReader
from queues.model.change import Command
from queues.model.queue import Bin, Kind

_READERS: dict[Kind, type[Reader[Any]]] = {
    Kind.LIST: ListReader,
    Kind.ZSET: ZsetReader,
    Kind.STREAM: StreamReader,
}


def reader(link: Link, bin: Bin) -> Reader[Span]:
    return _READERS[bin.kind](link, bin)


def length_command(bin: Bin) -> Command:
    return (_READERS[bin.kind].LENGTH, bin.key)
