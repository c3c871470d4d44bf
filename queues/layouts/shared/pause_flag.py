"""A pause that is one key. The framework sets it to 1, and asks only whether it exists."""

from queues.broker.client import Client

TIMED = "qdeck"
"""The key's value during a timed pause of qdeck's. The application's own pause overwrites it."""


def follow_flag(client: Client, key: bytes, mark: str) -> str | None:
    """`mark` is the value that qdeck gave the key, or is empty if that was the framework's own."""
    value = client.call("GET", key)
    untouched = value == mark.encode() if mark else value is not None
    return mark if untouched else None
