"""Names for qdeck's own keys in a watched Redis."""

from functools import cache
from itertools import count

from redis.crc import key_slot

from queues.model import OWN_PREFIX


def own_key(beside: bytes, operation_id: str, purpose: str) -> bytes:
    """A key in the same hash slot as another, so that one script may touch both."""
    return b"%s{%d}:%s:%s" % (OWN_PREFIX, _tag(key_slot(beside)), operation_id.encode(), purpose.encode())


@cache
def _tag(slot: int) -> int:
    # A queue's key may hold braces anywhere, so it cannot serve as a hash tag itself.
    return next(tag for tag in count() if key_slot(b"%d" % tag) == slot)
