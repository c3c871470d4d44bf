"""Sending a writing script its request, with the keys, types and permissions that it must check first."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any

import msgpack

from queues.broker.client import Client
from queues.errors import Denied, Unreachable
from queues.model.change import Command
from queues.model.queue import Bin

ANY_TYPE = "any"
_TYPE_NEEDED: dict[object, str] = {
    command: kind
    for kind, commands in {
        "list": "LPUSH RPUSH LPOP LREM LTRIM LSET LINSERT LLEN LINDEX",
        "zset": "ZADD ZREM ZSCORE",
        "hash": "HSET HDEL HGET HEXISTS",
        "set": "SADD SREM",
        "stream": "XADD XDEL XACK XCLAIM XRANGE XPENDING",
        "string": "GET INCR",
        ANY_TYPE: "SET UNLINK EXISTS EXPIRE PERSIST PTTL RENAME DUMP RESTORE GETRANGE",
    }.items()
    for command in commands.split()
}
# How many arguments after the key a permission check needs, where that is not one.
_ARGUMENTS = {"LTRIM": 2, "LSET": 2, "LREM": 2, "LINSERT": 3, "RESTORE": 2, "GETRANGE": 2} | dict.fromkeys(
    ("UNLINK", "PERSIST", "DUMP", "PTTL", "EXISTS", "GET", "LLEN"), 0
)


def examples(names: str, key: Any) -> list[Command]:
    """Returns sample commands for the permission check, where the script chooses the real arguments."""
    return [(name, key, *["0"] * _ARGUMENTS.get(name, 1)) for name in names.split()]


class Preflight:
    def __init__(self, client: Client, receipt: bytes) -> None:
        self._client, self._receipt = client, receipt
        self._permitted: set[object] = set()

    def run(
        self,
        script: str,
        progress: str,
        needs: Iterable[Command],
        bins: Sequence[Bin],
        request: dict[str, Any],
    ) -> Any:
        """`needs` are the commands that the script may run. Fields of None are left out of the request."""
        # In a migrating slot, Redis would cut a script short at a key that the script has just removed.
        # Naming a key that never exists makes it refuse the whole script, until the slot has moved.
        absent = self._receipt + b":absent"
        # An event names no key, and the script goes on if it is denied.
        needs = [command for command in needs if command[0] != "PUBLISH"]
        needs = [*needs, *examples("SET", self._receipt), *examples("UNLINK", absent)]
        distinct = {command[:2]: command for command in needs}
        if unknown := {name for name, _ in distinct} - _TYPE_NEEDED.keys():
            raise ValueError(f"the type that {unknown.pop()!r} needs is unknown, so it cannot be checked")
        types: dict[Any, str] = {
            key: _TYPE_NEEDED[name] for name, key in distinct if _TYPE_NEEDED[name] != ANY_TYPE
        }
        types |= {bin.key: bin.kind.value for bin in bins if not bin.keyed}
        # Redis checks each key's access, since all are declared. That leaves one check for each command.
        permissions = list(map(_without_body, {name: each for (name, _), each in distinct.items()}.values()))
        self._try_on_old_redis(permissions)
        request = {name: value for name, value in request.items() if value is not None} | {
            "types": [{"key": key, "type": kind} for key, kind in types.items()],
            "permissions": permissions,
            "tombstone": secrets.token_bytes(16),
            "absent": absent,
        }
        keys: dict[Any, None] = dict.fromkeys([self._receipt, *types, *(key for _, key in distinct)])
        return self._client.script(script, list(keys), progress, pack(request))

    def _try_on_old_redis(self, permissions: list[Command]) -> None:
        """Before Redis 7 a script cannot ask what it may do, so each command is tried on a key of no use."""
        new = [each for each in permissions if each[0] not in self._permitted]
        if not new or self._client.version() >= 7:
            return
        key = self._receipt + b":try"
        clear: Command = ("UNLINK", key)
        self._client.call(*clear)
        trials: list[Command] = [(each[0], *[key] * (len(each) - 1)) for each in new]
        for reply in self._client.each([command for trial in trials for command in (trial, clear)]):
            # Any other error is about the arguments, which Redis reads only for a user who is permitted.
            if isinstance(reply, Denied | Unreachable):
                raise reply
        self._permitted.update(each[0] for each in new)


def pack(value: object) -> bytes:
    # Redis's MessagePack library predates the binary type; its strings hold any bytes.
    packed: bytes = msgpack.packb(value, use_bin_type=False)
    return packed


def _without_body(command: Command) -> Command:
    """A body is no part of a permission, so it need not be sent twice."""
    return (*command[:2], *(part if isinstance(part, int) or len(part) < 600 else "" for part in command[2:]))
