"""The connection to one server. Replies are raw RESP2, and nothing is ever resent unasked."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import nullcontext, suppress
from threading import RLock
from typing import Any, TypeVar

import redis
from redis.crc import key_slot
from redis.exceptions import NoScriptError

from queues.broker.cluster import Cluster
from queues.broker.nodes import Node, SentinelNode, Topology, connection_options
from queues.broker.replies import answer, pairs, refusal, with_problems
from queues.broker.scripts import script_source
from queues.broker.timing import RoundTrips
from queues.broker.together import SharedTrips
from queues.config.servers import ServerConfig
from queues.errors import Problem, Unreachable
from queues.model.change import Argument, Command
from queues.model.clock import SYSTEM_CLOCK, Clock
from queues.model.keys import digest

T = TypeVar("T")

KEYS_A_SCAN, KEYS_A_FAR_SCAN = 1000, 2500
"""Either keeps Redis busy for a few milliseconds at most."""


class Client:
    """Standalone, behind Sentinel, or a Cluster, which is recognised at the first command."""

    def __init__(
        self, config: ServerConfig, clock: Clock = SYSTEM_CLOCK, database: int | None = None
    ) -> None:
        self.clock, self._config = clock, config
        self.name, self.address, self.read_only = config.name, config.shown, config.read_only
        # Two servers that are both called "default" must never share stored data.
        self.id = digest(f"{self.name}\0{config.id or self.address}".encode())
        self._options = config.url.options | ({} if database is None else {"db": database})
        self.database = int(self._options.get("db", 0))
        self._databases: dict[int, Client] = {}
        self.round_trips = RoundTrips(clock)
        self._shared_trips = SharedTrips(lambda commands: self._send(self._router(), commands))
        pool = redis.ConnectionPool(**connection_options(self._options))
        self._node = SentinelNode(config, self._options) if config.sentinels else Node(self.address, pool)
        self._route: Node | Cluster | None = None
        self._version = 0
        self._state: dict[Hashable, Any] = {}
        self._state_lock = RLock()

    def state(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """What a layout remembers about this server between polls: its one `make(*arguments)`.

        The arguments identify the object, so none may be a lambda or a partial that is made for the call.
        """
        with self._state_lock:
            if (make, arguments) not in self._state:
                self._state[make, arguments] = make(*arguments)
            state: T = self._state[make, arguments]
            return state

    def in_database(self, database: int | None) -> "Client":
        """Returns a client for another database of the same server, or with None this one."""
        if database is None or database == self.database:
            return self
        with self._state_lock:
            if database not in self._databases:
                self._databases[database] = Client(self._config, self.clock, database)
                self._databases[database].round_trips = self.round_trips
            return self._databases[database]

    def other_database(self, server: ServerConfig) -> int | None:
        """Returns a configured server's database, if that is another one at this client's address."""
        options = server.url.options
        same = all(options.get(name) == self._options.get(name) for name in ("host", "path"))
        same &= options.get("port", 6379) == self._options.get("port", 6379)
        database = int(options.get("db", 0))
        return database if same and database != self.database else None

    @property
    def is_cluster(self) -> bool:
        return isinstance(self._router(), Cluster)

    def version(self) -> int:
        """The server's major version, or 0 if it does not say."""
        self._router()
        return self._version

    def apart(self, one: bytes, other: bytes) -> bool:
        """Tells whether two keys are in different slots. It assumes a Cluster until the server answers."""
        return not isinstance(self._route, Node) and key_slot(one) != key_slot(other)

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
        """Runs a pipeline. A command that Redis refuses has a Problem in place of its reply."""
        return with_problems(commands, self._shared_trips.send(commands)) if commands else []

    def together(self, reads: Sequence[Callable[[], T]]) -> list[T]:
        """Returns what each read does, in as many round trips as the longest of them takes alone.

        A read is run several times, so it must change nothing, in Redis or in this process.
        """
        return self._shared_trips.together(reads)

    def beside(self, key: bytes, commands: Sequence[Command]) -> list[Any]:
        """Runs a pipeline as `each` does, on one connection to the primary that holds a key."""
        route = self._router()
        replies = route.send(commands, key) if isinstance(route, Cluster) else route.send(commands)
        return with_problems(commands, replies)

    def topology(self, key: bytes) -> Topology:
        """What the sentinels or the Cluster say of the primary that holds a key."""
        return self._router().topology(key)

    def script(self, name: str, keys: Sequence[bytes], *arguments: Argument) -> Any:
        source, sha = script_source(name)
        command: Command = ("EVALSHA", sha, len(keys), *keys, *arguments)
        (reply,) = self._router().send([command])
        if isinstance(reply, NoScriptError):
            command = ("EVAL", source, *command[2:])
            (reply,) = self._router().send([command])
        return answer(command, reply)

    def scan(self, *options: Argument) -> Iterator[list[bytes]]:
        """Yields the keys of each bounded SCAN step, so that the caller sets the pace."""
        return (keys for (keys,) in self.scan_together([options]))

    def scan_together(self, filters: Sequence[Sequence[Argument]]) -> Iterator[list[list[bytes]]]:
        """Runs a SCAN for each filter, side by side, and yields the keys that each found in one round trip.

        They read the same part of Redis's memory at the same time, which is far cheaper than in turn.
        """
        nodes = self.primaries()
        for node in nodes:
            cursors = dict.fromkeys(range(len(filters)), b"0")
            # A Cluster node that is down must not hide the queues on the others.
            with suppress(Unreachable) if len(nodes) > 1 else nullcontext():
                while cursors:
                    count = KEYS_A_FAR_SCAN if self.round_trips.is_far else KEYS_A_SCAN
                    commands = [("SCAN", cursors[at], "COUNT", count, *filters[at]) for at in cursors]
                    replies = map(answer, commands, self._send(node, commands))
                    steps = dict(zip(cursors, replies, strict=True))
                    cursors = {at: cursor for at, (cursor, _) in steps.items() if cursor != b"0"}
                    yield [steps[at][1] if at in steps else [] for at in range(len(filters))]

    def everywhere(self, *command: Argument) -> list[Any]:
        """The reply of each primary that answers, of which there must be one."""
        replies, failure = [], None
        for node in self.primaries():
            try:
                replies.append(answer(command, node.send([command])[0]))
            except Unreachable as error:
                failure = error
        if not replies:
            raise failure or Unreachable("The Cluster has no primary.")
        return replies

    def subscribe(self, channel: bytes, *, pattern: bool = False) -> Iterator[tuple[bytes, bytes] | None]:
        """Yields (channel, message), and None in each quiet second, until the iterator is closed."""
        command = ("PSUBSCRIBE" if pattern else "SUBSCRIBE", channel)
        with self.primaries()[0].connection() as connection:
            connection.send_command(*command)
            try:
                connection.read_response()
            except redis.ResponseError as error:
                raise refusal(error, command) from None
            yield None
            while True:
                yield tuple(connection.read_response()[-2:]) if connection.can_read(timeout=1) else None

    def close(self) -> None:
        """Closes its connections, and any state that has a `close` of its own."""
        for state in list(self._state.values()):
            if close := getattr(state, "close", None):
                close()
        (self._route or self._node).close()
        for client in list(self._databases.values()):
            client.close()

    def primaries(self) -> list[Node]:
        route = self._router()
        return route.primaries() if isinstance(route, Cluster) else [route]

    def _send(self, route: Node | Cluster, commands: Sequence[Command]) -> list[Any]:
        with self.round_trips.timing():
            return route.send(commands)

    def _router(self) -> Node | Cluster:
        if self._route is None:
            # Every Redis user may say HELLO.
            (reply,) = self._node.send([("HELLO", 2)])
            hello = pairs(reply) if isinstance(reply, list) else {}
            self._version = int(hello.get(b"version", b"0").partition(b".")[0])
            clustered = hello.get(b"mode") == b"cluster" and "host" in self._options
            self._route = Cluster(self._options, self._node) if clustered else self._node
        return self._route
