"""Laravel: whole jobs in a list and two sorted sets, and a list of tokens that wakes workers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from queues.broker.client import Client
from queues.config.schema import Settings
from queues.layouts.base import Intent, SampleContext, Sampling
from queues.layouts.shared.documents import fields_of, parsed
from queues.layouts.shared.enqueue import push
from queues.layouts.shared.framework import Framework
from queues.model.change import Change, Command
from queues.model.message import Entry
from queues.model.queue import Bin, End, Finding, Kind, Queue, Scores, State

QUEUES, DELAYED, RESERVED, NOTIFY = b"queues:", b":delayed", b":reserved", b":notify"
TOKEN = b"1"
UNKNOWN = "unknown"

UNREADABLE = "its jobs are in an unrecognised version of laravel's format, so it is read-only"
_RESERVED = "a worker has reserved these jobs; laravel requeues them itself if that worker dies"


class Laravel(Framework):
    name = "laravel"
    usual_prefix = b""
    whole_jobs = True

    def recognise(
        self, client: Client, settings: Settings, keys: Sequence[bytes], kind: Kind | None
    ) -> list[Finding]:
        prefixes = self.prefixes(settings)
        return self._identify(client, {_names(key, prefixes) for key in keys if QUEUES in key})

    def examine(self, client: Client, queues: Sequence[Queue]) -> list[Finding]:
        return self._identify(client, [(queue.prefix, queue.stem) for queue in queues])

    def _identify(self, client: Client, names: Collection[tuple[bytes, bytes]]) -> list[Finding]:
        """Many programs name a key `queues:NAME`, so it takes a job or a token of Laravel's to tell."""
        probes = [_probes(prefix + QUEUES + stem) for prefix, stem in names]
        replies = iter(client.each([command for commands in probes for command in commands]))
        found = []
        for (prefix, stem), commands in zip(names, probes, strict=True):
            token, *samples = (next(replies) for _ in commands)
            jobs = [sample[0] for sample in samples if isinstance(sample, list) and sample]
            if any(map(_is_job, jobs)):
                found.append(self.finding(prefix, stem))
            elif token == [TOKEN]:
                found.append(self.finding(prefix, stem, UNKNOWN if jobs else ""))
        return found

    def build(self, queue: Queue, version: str) -> Queue:
        main = _main(queue)
        bins: dict[State, tuple[Bin, ...]] = {
            State.WAITING: (Bin(main, Kind.LIST, End.LEFT),),
            State.DELAYED: (Bin(main + DELAYED, Kind.ZSET, End.LEFT, Scores.SECONDS),),
            # Scored by when the reservation runs out.
            State.ACTIVE: (Bin(main + RESERVED, Kind.ZSET, End.LEFT, Scores.OTHER),),
        }
        refusals = {"*": UNREADABLE} if version else {"active": _RESERVED}
        return replace(queue, bins=bins, elsewhere=(State.DEAD,), refusals=refusals)

    def owned_keys(self, queues: Sequence[Queue]) -> Callable[[bytes], bool]:
        in_bins, tokens = super().owned_keys(queues), {_main(queue) + NOTIFY for queue in queues}
        return lambda key: key in tokens or in_bins(key)

    def sample(self, queue: Queue, context: SampleContext) -> Sampling:
        due = ("ZCOUNT", _main(queue) + DELAYED, "-inf", int(context.now))
        counted = yield from self.count(queue, context, [due])
        return counted.reading(
            overdue=counted.more[0],
        )

    def requeue(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        home = intent.queue.bins[State.WAITING][0]
        # A job that only changes its place in the list has its token already.
        wake = () if intent.state is State.WAITING else (("RPUSH", home.key + NOTIFY, TOKEN),)
        return [Change((push(home, entry.value, front=intent.front), *wake)) for entry in entries]

    def delete(self, intent: Intent, entries: Sequence[Entry]) -> list[Change]:
        if intent.state is not State.WAITING:
            return super().delete(intent, entries)
        tokens = intent.source.key + NOTIFY
        return [Change((("LPOP", tokens),), restore=(("RPUSH", tokens, TOKEN),))] * len(entries)


def _main(queue: Queue) -> bytes:
    return queue.prefix + QUEUES + queue.stem


def _names(key: bytes, prefixes: Sequence[bytes]) -> tuple[bytes, bytes]:
    """The prefix and the queue. Only a prefix that itself holds `queues:` needs to be configured."""
    given = (prefix for prefix in prefixes if key.startswith(prefix + QUEUES))
    prefix = max(given, key=len, default=key.partition(QUEUES)[0])
    stem = key.removeprefix(prefix + QUEUES)
    return prefix, stem.rpartition(b":")[0] if stem.endswith((DELAYED, RESERVED, NOTIFY)) else stem


def _probes(main: bytes) -> list[Command]:
    return [
        ("LRANGE", main + NOTIFY, 0, 0),
        ("LRANGE", main, 0, 0),
        ("LRANGE", main, -1, -1),
        ("ZRANGE", main + DELAYED, 0, 0),
        ("ZRANGE", main + RESERVED, 0, 0),
    ]


def _is_job(body: bytes) -> bool:
    return fields_of(parsed(body)).keys() >= {"displayName", "job", "data", "attempts"}


LAYOUT = Laravel()
