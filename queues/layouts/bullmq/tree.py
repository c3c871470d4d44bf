"""The tree of a flow, read level by level within fixed bounds."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from queues.broker.readers.bins import length_command
from queues.layouts.bullmq.children import Children, Reading, ask, read_children
from queues.layouts.bullmq.dependencies import CHILDREN, IGNORED, PROCESSED, UNSUCCESSFUL
from queues.layouts.bullmq.keys import key_of
from queues.layouts.flows import FlowJob, JobPlace
from queues.layouts.shared.documents import document, parsed
from queues.model.change import Command
from queues.model.message import Entry
from queues.model.queue import Bin, Kind, Queue, State

MOST_LEVELS = 6
"""How far the tree reaches above the job that was asked for, and how far below."""
MOST_JOBS, MOST_CHILDREN = 100, 20
"""Of the whole tree, and of one parent."""
CHILDREN_READ = 500
"""How many pending children are read at each level, to find those in trouble."""
REACH = 1000
"""How far a list is searched from each end."""
LARGEST_JOB, BYTES_OF_JOBS = 1_000_000, 4_000_000
"""An error may quote a secret of the data, so it is shown only if the data can be read too."""
TOO_LARGE = "The job is too large to be read here. Open it for its error."

_TEXTS = ("name", "data", "failedReason")


def read_tree(queues: Sequence[Queue], asked: bytes) -> Reading[FlowJob | None]:
    path = yield from _path_from_top(asked)
    has_children: Command = ("EXISTS", *(asked + ending for ending in CHILDREN))
    if len(path) == 1 and not (yield from ask([has_children])).get(has_children):
        return None
    starts = {key_of(queue, b""): queue for queue in queues}
    jobs = {key: _job(starts, key) for key in path}
    jobs[asked].is_asked_for = True
    next_on_path, level = dict(pairwise(path)), path[:1]
    for levels_left in reversed(range(len(path) + MOST_LEVELS)):
        found = yield from read_children(level, max(MOST_CHILDREN, CHILDREN_READ // len(level)))
        listed = yield from _list_children(found)
        below: list[bytes] = []
        for at, key in enumerate(level):
            # Half of the room is kept for the levels below.
            room = min(MOST_CHILDREN, (MOST_JOBS - len(jobs)) // (len(level) - at + 1)) if levels_left else 0
            shown = [child for child in listed.get(key, ()) if child not in jobs][:room]
            jobs |= {child: _job(starts, child) for child in shown}
            shown = [next_on_path[key], *shown] if key in next_on_path else shown
            jobs[key].children = [jobs[child] for child in shown]
            jobs[key].counts = found[key].counts if key in found else None
            below += shown
        if not (level := below):
            break
    yield from _locate(jobs)
    yield from _describe(jobs)
    return jobs[path[0]]


def _path_from_top(key: bytes) -> Reading[list[bytes]]:
    path = [key]
    while len(path) <= MOST_LEVELS:
        command: Command = ("HGET", path[0], "parentKey")
        parent = (yield from ask([command])).get(command)
        if not parent or parent in path:
            break
        path.insert(0, parent)
    return path


def _job(starts: Mapping[bytes, Queue], key: bytes) -> FlowJob:
    """A prefix and an id may both hold colons, so the known queues decide where a key divides."""
    start = max((each for each in starts if key.startswith(each)), key=len, default=b"")
    return FlowJob(key[len(start) :], starts.get(start))


def _list_children(found: Mapping[bytes, Children]) -> Reading[dict[bytes, list[bytes]]]:
    """Returns the keys of some children of each parent, those in trouble first."""

    def reads(key: bytes) -> tuple[Command, Command, Command]:
        return (
            ("ZRANGE", key + UNSUCCESSFUL, 0, MOST_CHILDREN - 1),
            ("HSCAN", key + IGNORED, 0, "COUNT", MOST_CHILDREN),
            # HSCAN would also read each child's result, which may be large.
            ("HRANDFIELD", key + PROCESSED, MOST_CHILDREN),
        )

    asked: list[Command] = []
    for key, each in found.items():
        # A random choice among many would change at each refresh.
        wanted = (each.failed_parent, each.ignored, 0 < each.completed <= MOST_CHILDREN)
        asked += [command for command, is_wanted in zip(reads(key), wanted, strict=True) if is_wanted]
    replies = yield from ask(asked)
    listed = {}
    for key, each in found.items():
        failing, ignored, completed = (replies.get(command, []) for command in reads(key))
        troubled = [*failing, *each.failed, *each.gone, *(ignored[1][::2] if ignored else ())]
        listed[key] = list(dict.fromkeys([*troubled, *each.parents, *each.read, *sorted(completed)]))
    return listed


def _bins(job: FlowJob) -> Iterator[tuple[State, int, Bin]]:
    for state, bins in job.queue.bins.items() if job.queue else ():
        for part, bin in enumerate(bins):
            yield state, part, bin


def _finding(bin: Bin, id: bytes) -> list[Command]:
    if bin.kind is Kind.LIST:
        return [("LPOS", bin.key, id, "RANK", end, "MAXLEN", REACH) for end in (1, -1)]
    return [("ZRANK", bin.key, id), ("ZSCORE", bin.key, id)]


def _locate(jobs: Mapping[bytes, FlowJob]) -> Reading[None]:
    lengths = yield from ask(length_command(bin) for job in jobs.values() for _, _, bin in _bins(job))
    places = [
        (job, state, part, bin, length)
        for job in jobs.values()
        for state, part, bin in _bins(job)
        if (length := lengths.get(length_command(bin)))
    ]
    replies = yield from ask(each for job, _, _, bin, _ in places for each in _finding(bin, job.id))
    for job, state, part, bin, length in places:
        one, other = (replies.get(command) for command in _finding(bin, job.id))
        index = next((each for each in (one, other) if isinstance(each, int)), None)
        if index is not None:
            score = other.decode() if isinstance(other, bytes) else None
            job.place = JobPlace(state, part, Entry(job.id, index, max(length, index + 1), score))


def _describe(jobs: Mapping[bytes, FlowJob]) -> Reading[None]:
    sizes = yield from ask(("HSTRLEN", key, name) for key in jobs for name in (*_TEXTS, "timestamp"))
    failed = {key for key, job in jobs.items() if job.place and job.place.state is State.DEAD}
    room, reads = BYTES_OF_JOBS, dict[bytes, Command]()
    for key in sorted(jobs, key=lambda key: key not in failed):
        size = sum(sizes.get(("HSTRLEN", key, name), 0) for name in (*_TEXTS, "timestamp"))
        if size > min(room, LARGEST_JOB):
            jobs[key].body = document(job_id=jobs[key].id, error=TOO_LARGE if key in failed else None)
        elif size or ("HSTRLEN", key, "data") not in sizes:
            room, reads[key] = room - size, ("HMGET", key, *_TEXTS)
    replies = yield from ask(reads.values())
    for key, command in reads.items():
        name, data, error = replies.get(command, (None, None, None))
        jobs[key].body = _document(jobs[key].id, name, data, error if key in failed else None)


def _document(id: bytes, name: bytes | None, data: bytes | None, error: bytes | None) -> bytes:
    value: Any = parsed(data or b"")
    try:
        return document(job_id=id, job_name=name, data=data if value is None else value, error=error)
    except RecursionError:
        return document(job_id=id, job_name=name, data=data, error=error)
