"""Sending a writing script its job, with the keys, types and permissions that it must check first."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any

import msgpack

from queues.broker.client import Client
from queues.errors import Denied, Unreachable
from queues.model.change import Command
from queues.model.queue import Bin, Kind

INSERT_BEHIND = "INSERT-BEHIND"
"""A write that apply.lua adds to those of Redis: key, head, neighbour, its depth, values."""
REPLACE = "REPLACE"
"""Another: key, value. It puts the value in the place of the list element that it belongs to."""
REVIVE = "REVIVE"
"""Another: key, time to live, dump. It is RESTORE, unless the key exists."""

REMOVING = {Kind.LIST: ("LTRIM", "LSET", "LREM"), Kind.ZSET: ("ZREM",), Kind.STREAM: ()}

_STANDS_FOR: dict[object, tuple[str, ...]] = {
    INSERT_BEHIND: ("LPUSH", "RPUSH", "LINSERT", *REMOVING[Kind.LIST]),
    REPLACE: ("LSET",),
    REVIVE: ("RESTORE",),
}
_TYPE_NEEDED: dict[object, str] = {
    command: kind
    for kind, commands in {
        "list": f"LPUSH RPUSH LPOP RPOP LREM LTRIM LLEN LPOS {INSERT_BEHIND}",
        "zset": "ZADD ZREM ZSCORE ZCARD",
        "hash": "HSET HSETNX HDEL HINCRBY HGET HEXISTS",
        "set": "SADD SREM SCARD SISMEMBER",
        "stream": "XADD XDEL XACK XCLAIM XRANGE XPENDING",
    }.items()
    for command in commands.split()
}
# For the commands that scripts choose for themselves: how many arguments a permission check needs.
_ARGUMENTS = {
    "LTRIM": 2,
    "LSET": 2,
    "LREM": 2,
    "LINSERT": 3,
    "RESTORE": 2,
    "UNLINK": 0,
    "PERSIST": 0,
    "DUMP": 0,
    "PTTL": 0,
}


def example(name: str, key: Any) -> Command:
    return (name, key, *["0"] * _ARGUMENTS.get(name, 1))


class Preflight:
    def __init__(self, client: Client, receipt: bytes) -> None:
        self._client, self._receipt = client, receipt
        self._permitted: set[object] = set()

    def run(
        self, script: str, progress: str, needs: Iterable[Command], bins: Sequence[Bin], job: dict[str, Any]
    ) -> Any:
        """`needs` are the commands that the script may run."""
        distinct = {command[:2]: command for command in needs}
        types: dict[Any, str] = {key: _TYPE_NEEDED[name] for name, key in distinct if name in _TYPE_NEEDED}
        types |= {bin.key: bin.kind.value for bin in bins}
        # Redis has checked each key's access, since all are declared. That leaves one check for each command.
        by_name = {command[0]: command for command in distinct.values()}
        permissions = [each for command in by_name.values() for each in _permissions(command)]
        self._try_on_old_redis(permissions)
        job |= {"types": list(types.items()), "permissions": permissions, "marker": secrets.token_bytes(16)}
        keys: dict[Any, None] = dict.fromkeys([self._receipt, *types, *(key for _, key in distinct)])
        return self._client.script(
            script, list(keys), progress, _pack({k: v for k, v in job.items() if v is not None})
        )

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


def _pack(value: object) -> bytes:
    # Redis's MessagePack library predates the binary type; its strings hold any bytes.
    packed: bytes = msgpack.packb(value, use_bin_type=False)
    return packed


def _permissions(command: Command) -> list[Command]:
    if command[0] in _STANDS_FOR:
        return [example(name, command[1]) for name in _STANDS_FOR[command[0]]]
    # A body is no part of a permission, so it need not be sent twice.
    return [
        (*command[:2], *(part if isinstance(part, int) or len(part) < 600 else "" for part in command[2:]))
    ]
