"""The reader and the counting command for each kind of bin."""

from typing import Any

from queues.broker.client import Client
from queues.broker.readers.base import Reader
from queues.broker.readers.lists import ListReader
from queues.broker.readers.spans import Span
from queues.broker.readers.streams import StreamReader
from queues.broker.readers.zsets import ZsetReader
from queues.model.change import Command
from queues.model.queue import Bin, Kind

_READERS: dict[Kind, type[Reader[Any]]] = {
    Kind.LIST: ListReader,
    Kind.ZSET: ZsetReader,
    Kind.STREAM: StreamReader,
}


def reader(client: Client, bin: Bin) -> Reader[Span]:
    return _READERS[bin.kind](client, bin)


def length_command(bin: Bin) -> Command:
    return (_READERS[bin.kind].LENGTH, bin.key)
