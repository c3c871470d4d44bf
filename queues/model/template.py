"""One change for all the ordinary jobs of a batch. A script fills in each id."""

from dataclasses import dataclass
from typing import NamedTuple

from queues.model.change import Argument, Command, Guard


class WithId(NamedTuple):
    """An argument that is a job's id, between two texts."""

    before: bytes = b""
    after: bytes = b""


@dataclass(frozen=True)
class Field:
    """What a field of an ordinary job's hash holds."""

    name: str
    one_of: tuple[bytes | None, ...] = ()
    """None stands for no such field. If it is empty, the field must be there."""
    without: bytes | None = None
    """Any value that does not contain this text is ordinary too, and no other."""


@dataclass(frozen=True)
class Template:
    """If a job of the batch is not ordinary, nothing is written, and its jobs get a Change each."""

    job: WithId
    """The key of a job's hash."""
    fields: tuple[Field, ...]
    absent: tuple[WithId, ...] = ()
    """Keys that an ordinary job does not have."""
    guards: tuple[Guard, ...] = ()
    """For the batch as a whole."""
    writes: tuple[tuple[Argument | WithId, ...], ...] = ()
    """For each job."""
    push: Command | None = None
    """It is run once, with all the ids as further arguments."""
    once: tuple[Command, ...] = ()
    stash: tuple[WithId, ...] = ()
    """This and `restore` are as in a Change."""
    restore: tuple[Command, ...] = ()
