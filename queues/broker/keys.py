"""Names for qdeck's own keys in a watched Redis."""

import threading
from array import array
from itertools import count

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from queues.model.keys import OWN_PREFIX

_TAGS, _NUMBERS, _SEARCHING = array("i", [-1]) * REDIS_CLUSTER_HASH_SLOTS, count(), threading.Lock()


def own_key(beside: bytes, owner: str, purpose: str) -> bytes:
    """A key in the same hash slot as another, so that one script may touch both."""
    return b"%s{%d}:%s:%s" % (OWN_PREFIX, _tag(key_slot(beside)), owner.encode(), purpose.encode())


def _tag(slot: int) -> int:
    """Returns the smallest number that hashes to a slot. A key may hold braces, so it cannot be the tag."""
    with _SEARCHING:
        while _TAGS[slot] < 0:
            number = next(_NUMBERS)
            if _TAGS[found := key_slot(b"%d" % number)] < 0:
                _TAGS[found] = number
    return _TAGS[slot]
