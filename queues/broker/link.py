"""The connection to one server. Replies are raw RESP2, and nothing is ever resent unasked."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError
from redis.retry import Retry

from queues.config.schema import ServerConfig
from queues.errors import Problem, Refused, Unreachable, WrongType
from queues.model import Argument, Command, digest, key_text


class Link:
    def __init__(self, config: ServerConfig) -> None:
        self.name = config.name
        self.address = config.url.shown
        # Two servers that are both called "default" must never share stored data.
        self.id = digest(f"{self.name}\0{self.address}".encode())
        defaults: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 2, "max_connections": 1000}
        self._pool = redis.ConnectionPool(
            **defaults | config.url.options, protocol=2, retry=Retry(NoBackoff(), 0)
        )

    def call(self, *command: Argument) -> Any:
        return self.all([command])[0]

    def all(self, commands: Sequence[Command]) -> list[Any]:
        """Runs a pipeline, and raises its first error."""
        replies = self.each(commands)
        for reply in replies:
            if isinstance(reply, Problem):
                raise reply
        return replies

    def each(self, commands: Sequence[Command]) -> list[Any]:
        """Runs a pipeline. A command that Redis refuses has a Refused in place of its reply."""
        replies = self._send(commands) if commands else []
        return [
            _refusal(reply, command) if isinstance(reply, Exception) else reply
            for command, reply in zip(commands, replies, strict=True)
        ]

    def script(self, name: str, keys: Sequence[bytes], *arguments: Argument) -> Any:
        source, sha = _script(name)
        command: Command = ("EVALSHA", sha, len(keys), *keys, *arguments)
        (reply,) = self._send([command])
        if isinstance(reply, NoScriptError):
            (reply,) = self._send([("EVAL", source, *command[2:])])
        if isinstance(reply, Exception):
            raise _refusal(reply, command)
        return reply

    def scan(self, *options: Argument) -> Iterator[list[bytes]]:
        """Yields the keys of each bounded SCAN step, so that the caller sets the pace."""
        cursor = None
        while cursor != b"0":
            cursor, keys = self.call("SCAN", cursor or 0, "COUNT", 1000, *options)
            yield keys

    def everywhere(self, *command: Argument) -> list[Any]:
        """The reply of each node."""
        return [self.call(*command)]

    def subscribe(self, channel: bytes) -> Iterator[bytes | None]:
        """Each message, and None in each quiet second, until the iterator is closed."""
        with self._connection() as connection:
            connection.send_command("SUBSCRIBE", channel)
            try:
                connection.read_response()
            except redis.ResponseError as error:
                raise _refusal(error, ("SUBSCRIBE", channel)) from None
            yield None
            while True:
                yield connection.read_response()[2] if connection.can_read(timeout=1) else None

    def close(self) -> None:
        self._pool.disconnect()

    def _send(self, commands: Sequence[Command]) -> list[Any]:
        with self._connection() as connection:
            connection.send_packed_command(connection.pack_commands(commands))
            replies = []
            for _ in commands:
                try:
                    replies.append(connection.read_response())
                except redis.ResponseError as error:
                    replies.append(error)
            return replies

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        try:
            connection = self._pool.get_connection()
            try:
                yield connection
            except BaseException:
                # Unread replies must not reach the next borrower.
                connection.disconnect()
                raise
            finally:
                self._pool.release(connection)
        except redis.AuthenticationError:
            raise Unreachable(f"Redis at {self.address} refused the user name or password.") from None
        except (redis.RedisError, OSError) as error:
            cause = re.sub(r"^Error -?\d+ connecting to \S+ ", "", str(error)).rstrip(".")
            raise Unreachable(f"Cannot reach Redis at {self.address}: {cause}.") from None


def _refusal(error: Exception, command: Command) -> Refused:
    code = getattr(error, "status_code", None)
    text = re.sub(r" script: \w+, on @user_script.*", "", str(error)).rstrip(".")
    if "OOM" in (code, text[:3]) or "'maxmemory'" in text:
        return Refused(
            "Redis is at its memory limit and refused the write. Free memory by deleting with no undo."
        )
    if text.startswith("WRONGTYPE") and isinstance(command[1], bytes):
        return WrongType(f"The key {key_text(command[1])} holds another type of value than this queue needs.")
    if code == "NOPERM":
        return Refused(f"The Redis user lacks a permission for {str(command[0]).upper()}: {text}.")
    return Refused(f"Redis refused: {text}.")


@cache
def _script(name: str) -> tuple[bytes, str]:
    """A script's source, with the files that its `--include` lines name in their place."""

    def read(name: bytes) -> bytes:
        source = files("queues.broker").joinpath("lua", f"{name.decode()}.lua").read_bytes()
        return re.sub(rb"(?m)^--include (\w+)$", lambda found: read(found[1]), source)

    source = read(name.encode())
    return source, hashlib.sha1(source, usedforsecurity=False).hexdigest()
