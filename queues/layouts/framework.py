"""What the layouts of job frameworks have in common."""

import json
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from queues.broker.bins import length_command
from queues.config.schema import Settings
from queues.errors import Problem
from queues.layouts.base import Layout
from queues.model import Command, Finding, Kind, Queue, State, key_text

MISSING = "its job data has expired or been deleted"
OWN_FORMAT = "the framework keeps more for a job than its bytes; use the application to make one"


class Framework(Layout):
    """A finding is a queue's prefix and name, with the version of the format that it was found in."""

    usual_prefix: bytes
    batch = 200

    def prefixes(self, settings: Settings) -> list[bytes]:
        return [self.usual_prefix, *(text.encode() for text in getattr(settings.prefixes, self.name, ()))]

    def finding(self, prefix: bytes, stem: bytes, version: str = "") -> Finding:
        return Finding(self.name, prefix + b"\0" + stem, version)

    @abstractmethod
    def build(self, queue: Queue, version: str) -> Queue:
        """Fills in the bins, and what is refused, of a queue that has only its names."""

    def queues(
        self, server: str, settings: Settings, findings: Sequence[Finding], answers: Mapping[str, str]
    ) -> list[Queue]:
        found = sorted((each.key.partition(b"\0"), each.shape) for each in findings)
        namesakes, queues = Counter(stem for (_, _, stem), _ in found), []
        for (prefix, _, stem), version in found:
            name = key_text(stem)
            if namesakes[stem] > 1 and prefix != self.usual_prefix:
                name += f" ({key_text(prefix)})"
            queue = self.build(Queue(server, self.name, name, {}, prefix=prefix, stem=stem), version)
            refusals = dict.fromkeys(("move", "edit", "add"), OWN_FORMAT) | queue.refusals
            queues.append(replace(queue, refusals=refusals))
        return queues

    def claims(self, queues: Sequence[Queue]) -> Callable[[bytes], bool]:
        return {bin.key for queue in queues for bins in queue.bins.values() for bin in bins}.__contains__


@dataclass(frozen=True)
class Counted:
    counts: dict[State, int]
    error: str | None
    more: list[Any]
    """The replies to the further commands. One that Redis refused is None."""


def count_bins(queue: Queue, more: Iterable[Command] = ()) -> Generator[list[Command], list[Any], Counted]:
    """One round of a survey. A state with a shared bin or a view is the layout's own to count."""
    states = {
        state: bins
        for state, bins in queue.bins.items()
        if not any(bin.shared or bin.kind is Kind.VIEW for bin in bins)
    }
    replies = iter((yield [*(length_command(bin) for bins in states.values() for bin in bins), *more]))
    counts, error = {}, None
    for state, bins in states.items():
        lengths = [next(replies) for _ in bins]
        if problem := next((each for each in lengths if isinstance(each, Problem)), None):
            error = str(problem)
        else:
            counts[state] = sum(lengths)
    return Counted(counts, error, [None if isinstance(each, Problem) else each for each in replies])


def document(**fields: Any) -> bytes:
    """A job as JSON, for a framework that does not store it so. Empty fields are left out.

    qdeck reads these names: job_id, job_name, enqueued_at, due_at, failed_at, error and traceback.
    """
    present = {name: value for name, value in fields.items() if value not in (None, b"", "")}
    return json.dumps(present, default=lambda data: data.decode(errors="backslashreplace")).encode()


def missing(job_id: bytes) -> bytes:
    return document(job_id=job_id, missing=True, error=f"Missing: {MISSING}")
