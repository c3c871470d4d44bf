"""A stream's consumers, and their pending entries."""

from collections.abc import Sequence

from queues.broker.client import Client
from queues.broker.readers.streams import Item, order, read_groups
from queues.broker.replies import pairs
from queues.layouts.base import Intent
from queues.model.change import Command, Guard
from queues.model.keys import key_bytes, key_text
from queues.model.message import Entry
from queues.model.worker import Hold, Worker

MOST_GROUPS, MOST_CONSUMERS, MOST_ASKED = 50, 200, 500
TAKEN_OVER = "it has been delivered of late, so a consumer may be at work on it"
PENDING = "it is pending in the group {}, whose consumer still needs it"


def list_consumers(client: Client, key: bytes) -> list[Worker]:
    groups, now = read_groups(client, key)[:MOST_GROUPS], client.clock.now()
    replies = client.all([("XINFO", "CONSUMERS", key, group.name) for group in groups])
    found = [(group, pairs(each)) for group, reply in zip(groups, replies, strict=True) for each in reply]
    found = sorted(found, key=lambda each: (-each[1][b"pending"], each[1][b"idle"]))[:MOST_CONSUMERS]
    holding = [(group, info) for group, info in found if info[b"pending"]]
    firsts = client.all(
        [("XPENDING", key, group.name, "-", "+", MOST_ASKED, info[b"name"]) for group, info in holding]
    )
    workers = []
    for at, (group, info) in enumerate(found):
        since = (
            min((now - entry[2] / 1000 for entry in firsts[at]), default=None) if at < len(firsts) else None
        )
        name, moved_at = key_text(info[b"name"]), now - info[b"idle"] / 1000
        workers.append(Worker(name, info[b"pending"], since, moved_at, group=key_text(group.name)))
    return workers


def consumer_names(client: Client, key: bytes, group: bytes | None) -> list[str]:
    """Returns the consumers of one group or of all, the most recently active first."""
    groups = [each for each in read_groups(client, key) if group in (None, each.name)][:MOST_GROUPS]
    replies = client.all([("XINFO", "CONSUMERS", key, each.name) for each in groups])
    found = sorted((pairs(each) for reply in replies for each in reply), key=lambda info: info[b"idle"])
    return list(dict.fromkeys(key_text(info[b"name"]) for info in found))


def not_pending(client: Client, key: bytes, items: Sequence[Item]) -> list[tuple[Guard, ...]]:
    """Returns guards that no group has an entry pending. One that acknowledged it needs no guard."""
    if not items:
        return []
    ids, groups = sorted((item.id for item in items), key=order), read_groups(client, key)
    lowest = client.all([("XPENDING", key, group.name, ids[0], ids[-1], 1) for group in groups])
    # The first id, in each group, that is pending or may become so.
    starts = [
        (group.name, order(found[0][0]) if found else (*order(group.delivered), 1))
        for group, found in zip(groups, lowest, strict=True)
    ]
    return [
        tuple(
            Guard(("XPENDING", key, name, item.id, item.id, 1), 0, PENDING.format(key_text(name)))
            for name, start in starts
            if order(item.id) >= start
        )
        for item in items
    ]


def holds_of(client: Client, key: bytes, entries: Sequence[Entry]) -> list[Hold]:
    items, now = [Item.of(entry.value) for entry in entries], client.clock.now()
    replies = client.all([("XPENDING", key, item.group or b"", item.id, item.id, 1) for item in items])
    return [Hold(key_text(each[0][1]), now - each[0][2] / 1000) if each else Hold() for each in replies]


def still_held(intent: Intent, item: Item, least_idle: float = 0) -> tuple[Guard, ...]:
    """Returns guards that an entry's consumer still has it, and has had it since it was selected.

    `least_idle` is for entries that were named one by one, of which neither is known.
    """
    seconds = intent.held_for or (0 if intent.holder else least_idle)
    if not (item.group and (intent.holder or seconds)):
        return ()
    holder = [key_bytes(intent.holder)] if intent.holder else []
    asked: Command = (
        "XPENDING",
        intent.source.key,
        item.group,
        "IDLE",
        int(seconds * 1000),
        item.id,
        item.id,
        1,
    )
    return (Guard((*asked, *holder), 1, TAKEN_OVER),)
