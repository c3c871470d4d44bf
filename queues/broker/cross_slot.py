"""Carrying writes to another slot of a Cluster, where no script can span both.

The script that removes the messages leaves their writes in a stage, in the same slot, under a random
ticket. A second script runs them in the target's slot and notes the ticket there. A third clears the
stage. Each is safe to repeat, so whoever finds a stage just does the last two again.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgpack
from redis.crc import key_slot

from queues.broker.client import Client
from queues.broker.keys import own_key
from queues.broker.preflight import Preflight
from queues.errors import Conflict, Unreachable
from queues.model.change import Change, Command, Guard


class CrossSlot:
    def __init__(
        self, client: Client, operation_id: str, source: bytes, target: bytes, resumed: bool
    ) -> None:
        self._client, self._source, self._target = client, source, target
        self.stage = own_key(source, operation_id, "stage")
        self._tickets = own_key(target, operation_id, "tickets")
        self._jobs = Preflight(client, self._tickets)
        self.may_be_loaded = resumed

    def load(self, changes: Sequence[Change]) -> tuple[list[Change], list[list[Command]]]:
        """Splits each change into what runs at home and what is staged. It first makes sure of the way."""
        far_guards = [
            guard for change in changes for guard in change.guards if self._is_far(guard.command[1])
        ]
        replies = iter(self._client.all([guard.command for guard in far_guards]))
        near, far = [], []
        members: set[Command] = set()
        for change in changes:
            guards = [guard for guard in change.guards if self._is_far(guard.command[1])]
            failed = [
                guard for guard in guards if not _holds(guard, next(replies)) or guard.command in members
            ]
            members.update(guard.command for guard in guards if guard.command[0] == "ZSCORE")
            far.append([write for write in change.writes if self._is_far(write[1])])
            near.append(
                replace(
                    change,
                    writes=tuple(write for write in change.writes if not self._is_far(write[1])),
                    guards=tuple(guard for guard in change.guards if guard not in guards),
                    refusal=change.refusal or next((guard.reason for guard in failed), None),
                )
            )
        self._deliver([write for writes in far for write in writes], None)
        self.may_be_loaded = True
        return near, far

    def unload(self) -> None:
        if packed := self._client.call("GET", self.stage):
            ticket, writes = msgpack.unpackb(packed, raw=True, use_list=False)
            if not self._deliver([(write[0].decode(), *write[1:]) for write in writes], ticket):
                raise Unreachable("A batch waits until an equal message has left the target's sorted set.")
            self._client.script("clear", [self.stage], ticket)
        self.may_be_loaded = False

    def close(self) -> None:
        self._client.each([("EXPIRE", self._tickets, 600)])

    def _deliver(self, writes: list[Command], ticket: bytes | None) -> Any:
        """With no ticket it only tries whether the writes would be taken."""
        needs = [*writes, ("SADD", self._tickets, ""), ("SREM", self._tickets, "")]
        return self._jobs.run(
            "deliver", "", needs, (), {"ticket": ticket, "writes": writes if ticket else None}
        )

    def _is_far(self, key: Any) -> bool:
        slot = key_slot(key)
        if slot not in (key_slot(self._source), key_slot(self._target)):
            raise Conflict(
                "This queue's keys lie in more than two slots of the Cluster. Give them a common {tag}."
            )
        return slot != key_slot(self._source)


def _holds(guard: Guard, reply: Any) -> bool:
    expect = guard.expect.encode() if isinstance(guard.expect, str) else guard.expect
    return bool((len(reply) if isinstance(reply, list) else reply) == expect)
