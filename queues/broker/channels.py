"""Pub/Sub, which keeps no backlog: who listens now, and what is published while we look."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from queues.broker.client import Client
from queues.errors import Conflict
from queues.model.keys import digest

MOST_CHANNELS = 20_000
MOST_SHOWN = 200
INVALIDATIONS = b"__redis__:invalidate"
"""Redis's own channel for CLIENT TRACKING, on which qdeck listens too. Nobody publishes there."""
_MARKER = b"__qdeck__:pattern:"
TAIL_MESSAGES, TAIL_BYTES, TAIL_SECONDS = 500, 20_000_000, 300


@dataclass(frozen=True)
class Channels:
    subscribers: list[tuple[bytes, int]]
    total: int
    patterns: int


class Published(bytes):
    """A message's body, which also tells where it was published."""

    channel: bytes


def pattern_marker(pattern: bytes) -> bytes:
    """Redis lists no patterns, so qdeck subscribes to a channel for each of its own, to leave them out."""
    return _MARKER + digest(pattern).encode()


def list_channels(client: Client, wanted: Callable[[bytes], bool] = lambda name: True) -> Channels:
    """Redis walks all its channels to list any, so a server with very many is not asked."""
    (info,) = client.each([("INFO", "stats")])
    count = info.partition(b"pubsub_channels:")[2].split()[:1] if isinstance(info, bytes) else []
    if count and int(count[0]) > MOST_CHANNELS:
        raise Conflict(
            f"There are {int(count[0]):,} channels. Listing more than {MOST_CHANNELS:,} would stall Redis."
        )
    listed = {name for names in client.everywhere("PUBSUB", "CHANNELS") for name in names}
    markers = {name for name in listed if name.startswith(_MARKER)}
    names = sorted(filter(wanted, listed - markers - {INVALIDATIONS}))
    shown = names[:MOST_SHOWN]
    counts = [reply[1::2] for reply in client.everywhere("PUBSUB", "NUMSUB", *shown)]
    return Channels(
        list(zip(shown, map(sum, zip(*counts, strict=True)), strict=True)),
        len(names),
        max(0, sum(client.everywhere("PUBSUB", "NUMPAT")) - _own_patterns(client, markers)),
    )


def _own_patterns(client: Client, markers: set[bytes]) -> int:
    """From Redis 7 on, a pattern counts once however many subscribe to it."""
    replies = client.everywhere("PUBSUB", "NUMSUB", *list(markers)[:MOST_SHOWN]) if markers else []
    counts = [count for reply in replies for count in reply[1::2]]
    return sum(map(bool, counts)) if client.version() >= 7 else sum(counts)


def tail(client: Client, channel: bytes, *, pattern: bool = False) -> Iterator[Published | None]:
    """Each message as it comes, and None in each quiet second. Closing it unsubscribes."""
    deadline, count, size = time.monotonic() + TAIL_SECONDS, 0, 0
    for heard in client.subscribe(channel, pattern=pattern):
        message = None
        if heard:
            message = Published(heard[1])
            message.channel = heard[0]
        yield message
        count, size = count + (message is not None), size + len(message or b"")
        if count >= TAIL_MESSAGES or size >= TAIL_BYTES or time.monotonic() > deadline:
            return
