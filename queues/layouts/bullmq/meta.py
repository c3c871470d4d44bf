"""What a queue's meta hash says: its version, and whether it is paused."""

import re
from dataclasses import dataclass

from queues.broker.client import Client
from queues.layouts.bullmq.keys import key_of, number
from queues.model.change import Command, Guard
from queues.model.keys import key_text
from queues.model.queue import Queue

VERSIONS = ("5", "6")

PAUSE_CHANGED = "the queue was paused or resumed just then; try again"


@dataclass(frozen=True)
class Meta:
    version: str
    paused: bool
    line: bytes
    """The list that a waiting job joins now."""
    guards: tuple[Guard, ...]
    """They hold while that is so."""
    event: Command
    """How the command for an event begins."""


def version_of(text: bytes | None) -> str:
    known = re.match(rb"bullmq:([56])\.", text or b"")
    return known[1].decode() if known else key_text((text or b"none recorded")[:40]).join("''")


def unrecognised(version: str) -> str:
    return f"it is read-only, since its version ({version}) is not recognised as BullMQ 5 or 6"


def read_meta(client: Client, queue: Queue) -> Meta:
    key, parked = key_of(queue, b"meta"), key_of(queue, b"paused")
    (text, flag, most), any_parked = client.all(
        [("HMGET", key, "version", "paused", "opts.maxLenEvents"), ("EXISTS", parked)]
    )
    version, paused = version_of(text), flag is not None
    # The version is that of the last producer to start, so jobs parked by BullMQ 5 say more than it does.
    line = parked if paused and (version == "5" or any_parked) else key_of(queue, b"wait")
    guards = (Guard(("HEXISTS", key, "paused"), int(paused), PAUSE_CHANGED),)
    event = ("XADD", key_of(queue, b"events"), "MAXLEN", "~", number(most) or 10_000, "*", "event")
    return Meta(version, paused, line, guards, event)
