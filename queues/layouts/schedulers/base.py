"""What a scheduler's reader gives, and the reads that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from queues.broker.client import Client
from queues.errors import Problem
from queues.layouts.new_jobs import NewJob
from queues.layouts.schedulers.timing import Timing
from queues.model.change import Command
from queues.model.keys import key_text

LARGEST_FIELD = 100_000
HASHES_AT_ONCE = 200
BAD_ENTRY = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, OSError, RecursionError)
"""What reading an entry raises if it does not have the form that its scheduler writes."""
_YEAR_9000 = 2.2e11


class ScheduleState(StrEnum):
    ACTIVE = "active"
    DISABLED = "disabled"
    PAUSED = "paused"
    FINISHED = "finished"
    NO_NEXT_JOB = "no_next_job"
    ENDED = "ended"
    """It has no next job, and may have reached a limit that only its last job recorded."""
    UNREADABLE = "unreadable"


class IndexMember(NamedTuple):
    """An element of an index, which is the key in which a scheduler lists its schedules."""

    index_key: bytes
    value: bytes
    score: float = 0


@dataclass(frozen=True, kw_only=True)
class ScheduleEntry:
    """One schedule as Redis holds it. Nothing in it is masked."""

    index: bytes
    identity: bytes
    """It tells the schedule from the others of its index, from one read to the next."""
    name: str
    state: ScheduleState = ScheduleState.ACTIVE
    queue: bytes | None = None
    prefix: bytes | None = None
    """That of its queue's keys. With None, the queue may also be on another server."""
    timing: Timing | None = None
    last_at: float | None = None
    next_at: float | None = None
    grace: float = 60
    """Seconds by which a run may be late while nothing is wrong."""
    limited: bool | None = None
    """Whether it ends after some number of runs."""
    next_after: Callable[[float], float | None] | None = None
    """For a scheduler that never makes up for a run: the latest time at which the next can be due."""
    one_off_times: tuple[float, ...] = ()
    """It stands for jobs that run once, at these times."""
    process: str | None = None
    """Where only a running scheduler lists its schedules: a name that its next process will have too."""
    task: str | None = None
    data: bytes | None = None
    job: NewJob | None = None
    refusal: str | None = None
    """Why it has no job to run now, or why it is unreadable."""
    caveat: str | None = None

    def __post_init__(self) -> None:
        times = (self.last_at or 0, self.next_at or 0, *self.one_off_times)
        if not all(0 <= each < _YEAR_9000 for each in times):
            raise ValueError("a time is out of range")


class Scheduler(ABC):
    name: str
    layouts: tuple[str, ...]
    """Those of the queues that it adds jobs to."""
    runs_in_workers = False
    """Nothing is added until a worker takes the last job, so a pause or a long job holds the series up."""
    advice: str
    """A question that names the usual cause of a missed run."""

    @abstractmethod
    def may_be_index(self, key: bytes) -> bool: ...

    @abstractmethod
    def proven(self, client: Client, keys: Sequence[bytes]) -> list[bytes]:
        """Returns the keys that hold what its indexes do."""

    def owned_keys(self, indexes: Sequence[bytes]) -> Callable[[bytes], bool]:
        return set(indexes).__contains__

    def listing(self, index: bytes, most: int) -> Command:
        """The earliest come first, so a run that is overdue is never beyond the limit."""
        return ("ZRANGE", index, 0, most, "WITHSCORES")

    def members(self, index: bytes, reply: Any, most: int) -> tuple[list[IndexMember], bool]:
        """Returns what a listing holds, and whether that is all."""
        found = [
            IndexMember(index, value, float(at)) for value, at in zip(reply[::2], reply[1::2], strict=True)
        ]
        return found[:most], len(found) <= most

    @abstractmethod
    def read(self, client: Client, members: Sequence[IndexMember]) -> Iterator[ScheduleEntry]: ...


class Unreadable(ValueError):
    """Its text says why, and quotes nothing from Redis."""


class StoredHash(NamedTuple):
    fields: dict[str, bytes]
    too_large: bool = False
    problem: Problem | None = None

    def whole(self) -> dict[str, bytes]:
        if self.problem:
            raise Unreadable(str(self.problem).removesuffix("."))
        if self.too_large:
            raise Unreadable("it is too large to read")
        return self.fields


def read_hashes(
    client: Client,
    keys: Sequence[bytes],
    small: Sequence[str],
    large: Sequence[str],
    largest: int = LARGEST_FIELD,
) -> Iterator[StoredHash]:
    """Yields some fields of each hash. The `large` ones hold a job's data, and are measured first."""
    for start in range(0, len(keys), HASHES_AT_ONCE):
        some = keys[start : start + HASHES_AT_ONCE]
        sizes = iter(client.each([("HSTRLEN", key, field) for key in some for field in large]))
        fitting = [[field for field in large if not _is_over(next(sizes), largest)] for _ in some]
        asked = [(*small, *own) for own in fitting]
        replies = client.each([("HMGET", key, *own) for key, own in zip(some, asked, strict=True)])
        for own, reply in zip(asked, replies, strict=True):
            if isinstance(reply, Problem):
                yield StoredHash({}, problem=reply)
            else:
                fields = {name: value for name, value in zip(own, reply, strict=True) if value}
                yield StoredHash(fields, too_large=len(own) < len(small) + len(large))


def _is_over(size: object, largest: int) -> bool:
    return isinstance(size, int) and size > largest


def unreadable(member: IndexMember, error: Exception, name: bytes | None = None) -> ScheduleEntry:
    why = str(error) if isinstance(error, Unreadable) else "it is not in its scheduler's format"
    return ScheduleEntry(
        index=member.index_key,
        identity=member.value,
        name=key_text((name or member.value)[:1000]),
        state=ScheduleState.UNREADABLE,
        refusal=why,
    )


def having_a_field(client: Client, hashes: Iterable[tuple[bytes, bytes]], field: str) -> list[bytes]:
    """Takes pairs of an index and a hash, and returns the indexes of which a hash has the field."""
    asked = [(index, key) for index, key in hashes if len(key) < 2000]
    sizes = client.each([("HSTRLEN", key, field) for _, key in asked])
    return list({index: None for (index, _), size in zip(asked, sizes, strict=True) if _is_over(size, 0)})


def first_members(client: Client, keys: Sequence[bytes], count: int) -> Iterator[tuple[bytes, bytes]]:
    for key, reply in zip(keys, client.each([("ZRANGE", key, 0, count - 1) for key in keys]), strict=True):
        if isinstance(reply, list):
            yield from ((key, value) for value in reply)
