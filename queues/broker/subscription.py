"""A lasting subscription that never falls behind Redis. What qdeck has no room for, it drops and reports."""

import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple

import hiredis

from queues.broker.channels import pattern_marker
from queues.broker.client import Client
from queues.broker.nodes import pack_command
from queues.errors import Denied, Problem, Unreachable
from queues.loops import log_failure

BUFFERED_BYTES = 32_000_000
QUIET = 20
"""Seconds of silence after which Redis is pinged. As many more end the connection."""
_MESSAGE_OVERHEAD, _HEAD_BYTES, _READ_BYTES = 300, 200, 262_144
_GATHER = 0.02
"""Seconds in which messages may gather, since waking for each costs more than reading it."""
_RETRY, _RETRY_DENIED = 1, 60


class Publication(NamedTuple):
    at: float
    """When it was received."""
    pattern: bytes
    channel: bytes
    body: bytes
    cut: bool
    """It was too large, so that the body is only its start."""


class MissedTime(NamedTuple):
    """A time in which messages may have been missed."""

    start: float
    end: float


class Subscription:
    """A thread drains the socket into a bounded buffer, and connects again after a failure."""

    def __init__(
        self,
        client: Client,
        patterns: Mapping[bytes, int],
        wanted: Callable[[bytes, bytes], bool] = lambda channel, body: True,
        unread_for: float = inf,
    ) -> None:
        """Each pattern comes with the size of the largest message that is kept whole.

        It closes itself once nothing has been taken for `unread_for` seconds.
        """
        self._client, self._patterns, self._wanted = client, patterns, wanted
        self._unread_for, self._taken_at = unread_for, time.monotonic()
        self._buffer: deque[Publication | MissedTime] = deque()
        self._bytes = 0
        self._lock, self._closed, self._tried = threading.Lock(), threading.Event(), threading.Event()
        self._socket: socket.socket | None = None
        self._heard_at = client.clock.now()
        self._listening = False
        self.refusal: str | None = None
        """Why Redis does not allow it."""
        threading.Thread(target=self._keep_listening, name=f"listener for {client.name}", daemon=True).start()
        self._tried.wait(2)

    def take(self, most: int) -> list[Publication | MissedTime]:
        """Returns the oldest of what was received. An outage that lasts is reported at every call."""
        with self._lock:
            self._taken_at = time.monotonic()
            if not self._listening:
                self._note_outage(self._heard_at, self._client.clock.now())
            taken = [self._buffer.popleft() for _ in range(min(most, len(self._buffer)))]
            self._bytes -= sum(
                len(each.body) + len(each.channel) + _MESSAGE_OVERHEAD
                for each in taken
                if isinstance(each, Publication)
            )
        return taken

    @property
    def is_closed(self) -> bool:
        if time.monotonic() - self._taken_at > self._unread_for:
            self._closed.set()
        return self._closed.is_set()

    def close(self) -> None:
        self._closed.set()
        if connected := self._socket:
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)

    def _keep_listening(self) -> None:
        rest = 0
        while not self._closed.wait(rest):
            rest = _RETRY
            try:
                with self._client.primaries()[0].connection() as connection:
                    try:
                        self._listen(connection._sock)
                    finally:
                        self._socket = None
                        connection.disconnect()
            except Unreachable:
                pass
            except Problem as problem:
                self.refusal, rest = str(problem), _RETRY_DENIED
            except Exception as error:
                log_failure(f"listening to {self._client.name}", error)
            self._listening = False
            self._tried.set()

    def _listen(self, connected: socket.socket) -> None:
        """Reads the socket itself, since redis-py would spend several system calls on each message."""
        self._socket, reader, pinged = connected, hiredis.Reader(), False
        connected.settimeout(QUIET)
        connected.sendall(pack_command(("PSUBSCRIBE", *self._patterns)))
        while not self.is_closed:
            try:
                data = connected.recv(_READ_BYTES)
            except TimeoutError:
                if pinged:
                    return
                connected.sendall(pack_command(("PING",)))
                pinged = True
                continue
            if not data:
                return
            pinged = False
            reader.feed(data)
            self._receive(list(iter(reader.gets, False)), connected)
            # TLS hands over at most 16 kB at once, however much is waiting.
            if len(data) < 16_000:
                time.sleep(_GATHER)

    def _receive(self, replies: list[Any], connected: socket.socket) -> None:
        now = self._client.clock.now()
        if replies and not self._listening:
            if isinstance(replies[0], Exception):
                raise Denied(f"Redis refused PSUBSCRIBE: {replies[0]}".rstrip(". ") + ".")
            connected.sendall(pack_command(("SUBSCRIBE", *map(pattern_marker, self._patterns))))
        with self._lock:
            if replies and not self._listening:
                if self._tried.is_set():
                    self._note_outage(self._heard_at, now)
                self._listening, self.refusal = True, None
                self._tried.set()
            for reply in replies:
                if isinstance(reply, list) and reply[0] == b"pmessage" and self._wanted(*reply[2:]):
                    self._keep(now, *reply[1:])
            self._heard_at = now

    def _keep(self, now: float, pattern: bytes, channel: bytes, body: bytes) -> None:
        if self._bytes >= BUFFERED_BYTES:
            self._note_outage(now, now)
            return
        if cut := len(body) > self._patterns[pattern]:
            body = body[:_HEAD_BYTES]
        self._buffer.append(Publication(now, pattern, channel, body, cut))
        self._bytes += len(body) + len(channel) + _MESSAGE_OVERHEAD

    def _note_outage(self, start: float, end: float) -> None:
        if self._buffer and isinstance(last := self._buffer[-1], MissedTime):
            self._buffer[-1] = MissedTime(min(start, last.start), end)
        else:
            self._buffer.append(MissedTime(start, end))


def buffers_without_limit(client: Client) -> bool:
    """Whether Redis is known to keep a subscriber that has stopped reading, however much waits for it."""
    (reply,) = client.each([("CONFIG", "GET", "client-output-buffer-limit")])
    return isinstance(reply, list) and len(reply) == 2 and b"pubsub 0 0 " in reply[1]
