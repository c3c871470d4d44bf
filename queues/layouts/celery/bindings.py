"""Which queue each of Celery's routes leads to."""

from collections.abc import Sequence
from dataclasses import dataclass

from queues.broker.client import Client

BINDING = b"_kombu.binding."
SEPARATORS = {"usual": b"\x06\x16", "colon": b":"}
"""Celery's manual suggests the colon for priorities."""
BINDING_STEPS = 50


@dataclass(frozen=True)
class Binding:
    route: bytes
    is_pattern: bool
    queue: bytes
    separator: str


def read_bindings(client: Client, tables: Sequence[bytes]) -> dict[bytes, list[Binding]]:
    found: dict[bytes, list[Binding]] = {key: [] for key in tables}
    cursors = dict.fromkeys(tables, b"0")
    for _ in range(BINDING_STEPS if tables else 0):
        replies = client.each([("SSCAN", key, cursor, "COUNT", 1000) for key, cursor in cursors.items()])
        pages = {key: page for key, page in zip(cursors, replies, strict=True) if isinstance(page, list)}
        for key, (_, members) in pages.items():
            found[key] += filter(None, map(_binding, members))
        if not (cursors := {key: cursor for key, (cursor, _) in pages.items() if cursor != b"0"}):
            break
    return found


def _binding(member: bytes) -> Binding | None:
    for name, separator in SEPARATORS.items():
        if len(parts := member.split(separator)) == 3 and parts[2]:
            return Binding(parts[0], bool(parts[1]), parts[2], name)
    return None
