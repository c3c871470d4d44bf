"""One Redis process: its connections, and a pipeline with raw RESP2 replies that is never resent."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from redis.sentinel import Sentinel, SentinelConnectionPool

from queues.config.servers import ServerConfig
from queues.errors import Unreachable
from queues.model import Command


def connection_options(given: dict[str, Any]) -> dict[str, Any]:
    """redis-py would send a command again after a lost reply. Only a receipt can make that safe."""
    usual = {"socket_timeout": 5, "socket_connect_timeout": 2, "max_connections": 1000}
    return usual | given | {"protocol": 2, "retry": Retry(NoBackoff(), 0), "driver_info": None}


class Node:
    def __init__(self, shown: str, pool: redis.ConnectionPool) -> None:
        self.shown, self._pool = shown, pool

    def send(self, commands: Sequence[Command]) -> list[Any]:
        """An error that Redis answers stands in the place of its reply."""
        with self.connection() as connection:
            connection.send_packed_command(connection.pack_commands(commands))
            replies = []
            for _ in commands:
                try:
                    replies.append(connection.read_response())
                except redis.ResponseError as error:
                    replies.append(error)
            if any(isinstance(each, redis.ReadOnlyError) or _says_read_only(each) for each in replies[-1:]):
                # After a failover the same address or name may lead to the new primary.
                self._pool.disconnect(inuse_connections=False)
                raise redis.ConnectionError("it is a read-only replica")
            return replies

    @contextmanager
    def connection(self) -> Iterator[Any]:
        try:
            connection = self._borrow()
            try:
                yield connection
            except BaseException:
                # Unread replies must not reach the next borrower.
                connection.disconnect()
                raise
            finally:
                self._pool.release(connection)
        except redis.AuthenticationError:
            raise Unreachable(f"Redis at {self.shown} refused the user name or password.") from None
        except (redis.RedisError, OSError) as error:
            raise Unreachable(f"Cannot reach Redis at {self.shown}: {self._cause(error)}.") from None

    def close(self) -> None:
        self._pool.disconnect()

    def _borrow(self) -> Any:
        return self._pool.get_connection()

    def _cause(self, error: Exception) -> str:
        return re.sub(r"^Error -?\d+ connecting to \S+ ", "", str(error)).rstrip(".")


class SentinelNode(Node):
    """Whichever process the sentinels say is the primary."""

    def __init__(self, config: ServerConfig) -> None:
        sentinels = Sentinel([])
        sentinels.sentinels = [
            redis.Redis(connection_pool=redis.ConnectionPool(**connection_options(each.options)))
            for each in config.sentinels
        ]
        options = connection_options(config.url.options)
        service = options.pop("host")
        options.pop("port", None)
        self._followed = SentinelConnectionPool(
            service, sentinels, ssl=options.pop("connection_class", None) is not None, **options
        )
        self._asked_at = 0.0
        super().__init__(config.shown, self._followed)

    def _borrow(self) -> Any:
        # A demoted primary still answers on its open connections. Asking again drops them.
        if time.monotonic() - self._asked_at > 0.5:
            self._asked_at = time.monotonic()
            self._followed.get_master_address()
        return super()._borrow()

    def _cause(self, error: Exception) -> str:
        # redis-py's own text lists each sentinel's connection options.
        if isinstance(error, redis.sentinel.MasterNotFoundError):
            refused = "Authentication" in str(error)
            return (
                "a sentinel refused the password"
                if refused
                else "no sentinel knows a live primary of that name"
            )
        return super()._cause(error)


def _says_read_only(reply: Any) -> bool:
    """As Redis 6.2 words it from inside a script."""
    return isinstance(reply, redis.ResponseError) and "-READONLY" in str(reply)
