"""Remote control: commands that are broadcast to Celery's workers, and their answers.

Celery's own client adds a binding for its replies to a set that all workers read. One that is left
behind stays for ever, and one with the wrong separator breaks every client's replies. qdeck names the
default exchange instead, so workers push straight to a list that expires, and no binding is written.
"""

import base64
import json
import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from queues.broker.client import Client
from queues.layouts.celery.events import UnusableEvent, payload_of, text
from queues.layouts.shared.documents import fields_of
from queues.model.keys import OWN_PREFIX

PATIENCE = 5
"""Seconds that an operator's command waits for answers."""
REPLIES_KEPT = 3600
"""Seconds for which the list waits for a late answer, which would otherwise make one that never expires."""
_REPLIES_AT_ONCE, _LARGEST_REPLY = 500, 1_000_000


class WorkerReply(NamedTuple):
    worker: str | None
    """None if the reply is in a serializer that qdeck does not read."""
    answer: Any


class RemoteControl:
    """Commands the workers that share a broker's database and key prefix."""

    def __init__(self, client: Client, prefix: bytes) -> None:
        self._client = client
        self._channel = b"%b/%d.celery.pidbox" % (prefix, client.database)
        self._route = f"{OWN_PREFIX.decode()}{secrets.token_hex(8)}.reply.celery.pidbox"
        self._key = prefix + self._route.encode()
        self._awaited = 0

    def tell(
        self, method: str, arguments: Mapping[str, Any] | None = None, to: Sequence[str] | None = None
    ) -> int:
        """Sends a command that gets no answer, to some workers or all. Returns how many are listening."""
        return self._publish({"method": method, "arguments": arguments or {}, "destination": to})

    def ask(
        self, method: str, arguments: Mapping[str, Any] | None = None, to: Sequence[str] | None = None
    ) -> int:
        """Sends a command whose answers `replies` gives. Returns how many workers should answer."""
        self._client.all([("LPUSH", self._key, ""), ("EXPIRE", self._key, REPLIES_KEPT)])
        command = {"method": method, "arguments": arguments or {}, "destination": to}
        reply_to = {"exchange": "", "routing_key": self._route}
        listening = 0
        try:
            listening = self._publish(command | {"reply_to": reply_to, "ticket": secrets.token_hex(8)})
        finally:
            expected = min(listening, len(to)) if to else listening
            self._awaited += expected
            self._drop_list_if_done()
        return expected

    @property
    def awaits_replies(self) -> bool:
        return self._awaited > 0

    def replies(self) -> list[WorkerReply]:
        """Returns the answers that have come since the last call, without waiting."""
        if not self._awaited:
            return []
        # The list's last element has been read, or is a filler. It stays, so that the key keeps its expiry.
        messages = self._client.call("LRANGE", self._key, -_REPLIES_AT_ONCE - 1, -2)
        if messages:
            self._client.call("LTRIM", self._key, 0, -len(messages) - 1)
        replies = [_reply(message) for message in reversed(messages) if message]
        self._awaited = max(0, self._awaited - len(replies))
        self._drop_list_if_done()
        return replies

    def call(
        self,
        method: str,
        arguments: Mapping[str, Any] | None = None,
        to: Sequence[str] | None = None,
        patience: float | None = None,
    ) -> tuple[list[WorkerReply], int]:
        """Asks and waits. Returns the answers, and how many workers have given none."""
        expected, replies = self.ask(method, arguments, to), []
        deadline = time.monotonic() + (patience or PATIENCE)
        while self._awaited and time.monotonic() < deadline:
            time.sleep(0.1)
            replies += self.replies()
        return replies, max(0, expected - len(replies))

    def _drop_list_if_done(self) -> None:
        if not self._awaited:
            self._client.call("UNLINK", self._key)

    def _publish(self, command: Mapping[str, Any]) -> int:
        envelope = {
            "body": base64.b64encode(json.dumps(command).encode()).decode(),
            "content-encoding": "utf-8",
            "content-type": "application/json",
            "headers": {},
            "properties": {
                "body_encoding": "base64",
                "delivery_info": {"exchange": "celery.pidbox", "routing_key": ""},
                "delivery_tag": secrets.token_hex(16),
            },
        }
        return int(self._client.call("PUBLISH", self._channel, json.dumps(envelope)))


def _reply(message: bytes) -> WorkerReply:
    with suppress(UnusableEvent):
        for worker, answer in fields_of(len(message) <= _LARGEST_REPLY and payload_of(message)).items():
            return WorkerReply(text(worker), answer)
    return WorkerReply(None, None)
