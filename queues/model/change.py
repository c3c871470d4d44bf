"""Writes to Redis, described as data."""

from dataclasses import dataclass
from typing import ClassVar

Argument = bytes | str | int

Command = tuple[Argument, ...]


@dataclass(frozen=True, slots=True)
class Guard:
    """A read that must give the expected reply, or the message is left where it is."""

    command: Command
    expect: Argument | None
    """For a reply that is a list, its length. An integer reply needs an int, and text needs str or bytes."""
    reason: str

    GONE: ClassVar[str] = ""
    """The reason for a message that is no longer there."""

    def holds(self, reply: object) -> bool:
        expect = self.expect.encode() if isinstance(self.expect, str) else self.expect
        return (len(reply) if isinstance(reply, list) else reply) == expect


@dataclass(frozen=True, slots=True)
class Change:
    """What to write as one message leaves its bin. A command's key is its first argument."""

    writes: tuple[Command, ...] = ()
    guards: tuple[Guard, ...] = ()
    stays: bool = False
    """The writes alter the message in place, so it is not removed."""
    refusal: str | None = None
    """Why the message must be left alone. It may be `Guard.GONE`."""
    stash: tuple[bytes, ...] = ()
    """A deleted job's own keys. They go to the trash with it, and come back with it."""
    restore: tuple[Command, ...] = ()
    """What else an undo writes, once the keys and the element are back."""
    restore_guards: tuple[Guard, ...] = ()
    """What must hold for that."""
    replacement: bytes | None = None
    """What takes the place of a list element that stays."""
    risk: str | None = None
    """Why the message is left alone unless the request accepts the risk."""
