"""What a layout must say. It describes keys and writes; the broker runs them."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any

from queues.broker.link import Link
from queues.config.schema import Settings
from queues.model import Bin, Change, Command, Entry, Finding, Queue, Reading, State

Survey = Generator[list[Command], list[Any], Reading]
"""Yields commands and is sent their replies, so that all queues of a server share each round trip."""


class Layout(ABC):
    name: str
    bare = False
    """A message is its list element and nothing else, so whole runs can move inside Redis."""

    @abstractmethod
    def discover(self, link: Link, settings: Settings) -> Iterator[list[Finding]]:
        """Yields what each bounded step finds."""

    @abstractmethod
    def examine(self, link: Link, queues: Sequence[Queue]) -> list[Finding]:
        """What the keys of known queues hold right now."""

    @abstractmethod
    def queues(
        self, server: str, settings: Settings, findings: Sequence[Finding], answers: Mapping[str, str]
    ) -> list[Queue]:
        """`answers` holds the consuming ends that operators have named, by queue name."""

    @abstractmethod
    def survey(self, queue: Queue, now: float, last: Reading | None) -> Survey:
        """Counts a queue, and looks at the message that is next."""

    def check(self, queue: Queue, state: State, action: str) -> None:  # noqa: B027
        """Raises Conflict, with the reason, for an action that is not safe on a state."""

    @abstractmethod
    def requeue(
        self, link: Link, queue: Queue, source: Bin, entries: Sequence[Entry], front: bool
    ) -> list[Change]:
        """For each entry, the writes that put it in line. For the front, entries come newest first."""
