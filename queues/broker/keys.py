"""Names for qdeck's own keys in a watched Redis."""

from array import array
from dataclasses import replace
from functools import cache
from itertools import count

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from queues.model import OWN_PREFIX, Bin, digest


def own_key(beside: bytes, owner: str, purpose: str) -> bytes:
    """A key in the same hash slot as another, so that one script may touch both."""
    return b"%s{%d}:%s:%s" % (OWN_PREFIX, _tags()[key_slot(beside)], owner.encode(), purpose.encode())


def aside_of(bin: Bin) -> Bin:
    """Where a list's unselected messages wait while an operation sifts it. It never expires."""
    return replace(bin, key=own_key(bin.key, digest(bin.key), "aside"))


@cache
def _tags() -> "array[int]":
    """The smallest number in each slot. A queue's key may hold braces, so it cannot be the tag itself."""
    tags, missing = array("i", [-1]) * REDIS_CLUSTER_HASH_SLOTS, REDIS_CLUSTER_HASH_SLOTS
    for tag in count():
        if tags[slot := key_slot(b"%d" % tag)] < 0:
            tags[slot], missing = tag, missing - 1
            if not missing:
                break
    return tags
