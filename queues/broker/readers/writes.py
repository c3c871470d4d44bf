"""Redis's count of its own writes, which bounds how much any one key can have changed."""

from queues.broker.client import Client
from queues.broker.readers.spans import WriteCount
from queues.broker.replies import info_fields
from queues.errors import Unreachable


def count_writes(client: Client, key: bytes) -> WriteCount | None:
    """Returns the write count of the node that holds a key, or None if INFO does not give it."""
    (reply,) = client.beside(key, [("INFO", "persistence")])
    if isinstance(reply, Unreachable):
        raise reply
    info = info_fields(reply) if isinstance(reply, bytes) else {}
    since, count = info.get("rdb_last_save_time"), info.get("rdb_changes_since_last_save", "")
    return WriteCount(since, int(count)) if since and count.isdigit() else None
