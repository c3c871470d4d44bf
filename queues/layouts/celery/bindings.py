"""Which queue each of Celery's routes leads to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from queues.broker.client import Client

BINDING = b"_kombu.binding."
USUAL = b"\x06\x16"
"""The separator, unless `sep` among the transport options gives another."""
BINDING_STEPS = 50

_LONGEST = 1000
# A member is a route, a pattern and a queue, with the separator between them. Only a topic has a pattern.
# Names may hold the separator too, so the forms that leave the least doubt come first.
_FORMS = [
    re.compile(form, re.DOTALL)
    for form in (
        rb"(?P<route>.*?)(?P<sep>\x06\x16)(?P<pattern>.*?)(?P=sep)(?P<queue>.+)",
        rb"(?P<route>.+)(?P<sep>.{1,8})(?P<pattern>)(?P=sep)(?P<queue>(?P=route))",
        rb"(?P<route>.*?)(?P<sep>.{1,8})(?P<pattern>\^.*\$)(?P=sep)(?P<queue>.+)",
        rb"(?P<route>.*?)(?P<sep>[^\w.-]{1,8})(?P<pattern>)(?P=sep)(?P<queue>.+)",
        rb"(?P<route>.*?)(?P<sep>[\W_]{1,8})(?P<pattern>)(?P=sep)(?P<queue>.+)",
    )
]


@dataclass(frozen=True)
class Binding:
    route: bytes
    is_pattern: bool
    queue: bytes
    separator: bytes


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
    for form in _FORMS if len(member) <= _LONGEST else ():
        if found := form.fullmatch(member):
            return Binding(found["route"], bool(found["pattern"]), found["queue"], found["sep"])
    return None
