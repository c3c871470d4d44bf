"""What the layouts of job frameworks have in common."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from queues.broker.client import Client
from queues.broker.readers.base import Reader
from queues.broker.readers.spans import Span
from queues.config.schema import Settings
from queues.layouts.base import Layout
from queues.layouts.shared.byte_budget import BudgetedReader
from queues.layouts.shared.refusals import NOT_A_STREAM, OWN_FORMAT
from queues.model.keys import key_text
from queues.model.queue import Bin, Finding, Queue, QueueSettings

_REFUSALS = dict.fromkeys(("move", "edit", "add"), OWN_FORMAT) | {"claim": NOT_A_STREAM}
_WHOLE_JOBS = ("celery", "laravel", "sidekiq")
"""The frameworks whose waiting element is all that there is of a job."""
_ONLY_IDS = {"park": "the queue holds only ids, and a parked job's data could expire or be removed"}


class Framework(Layout):
    """A finding is a queue's prefix and name, with the version of the format that it was found in."""

    usual_prefix: bytes
    batch = 200

    def prefixes(self, settings: Settings) -> list[bytes]:
        return [self.usual_prefix, *(text.encode() for text in getattr(settings.prefixes, self.name, ()))]

    def namespaces(self, settings: Settings) -> list[bytes]:
        """The prefixes of a framework that joins them to a key by a colon, which the config may leave out."""
        return [each and each.removesuffix(b":") + b":" for each in self.prefixes(settings)]

    def finding(self, prefix: bytes, stem: bytes, version: str = "") -> Finding:
        return Finding(self.name, prefix + b"\0" + stem, version)

    @abstractmethod
    def build(self, queue: Queue, version: str) -> Queue:
        """Fills in the bins, and what is refused, of a queue that has only its names."""

    def queues(
        self,
        server: str,
        settings: Settings,
        findings: Sequence[Finding],
        stored: Mapping[str, QueueSettings],
    ) -> list[Queue]:
        found = sorted((each.key.partition(b"\0"), each.shape) for each in findings)
        namesakes, queues = Counter(stem for (_, _, stem), _ in found), []
        refusals = _REFUSALS if self.name in _WHOLE_JOBS else _REFUSALS | _ONLY_IDS
        for (prefix, _, stem), version in found:
            name = key_text(stem)
            if namesakes[stem] > 1 and prefix != self.usual_prefix:
                name += f" ({key_text(prefix)})"
            queue = self.build(Queue(server, self.name, name, {}, prefix=prefix, stem=stem), version)
            queues.append(replace(queue, refusals=refusals | queue.refusals))
        return queues

    def owned_keys(self, queues: Sequence[Queue]) -> Callable[[bytes], bool]:
        return {key for queue in queues for key in queue.keys}.__contains__

    def reader(self, client: Client, queue: Queue, bin: Bin) -> Reader[Span]:
        inner = super().reader(client, queue, bin)
        return inner if self.by_id else BudgetedReader(inner, lambda values: map(len, values))


def members(client: Client, key: bytes) -> set[bytes]:
    """A whole set, such as that of a framework's queues or workers, read in bounded steps."""
    found: set[bytes] = set()
    cursor = None
    while cursor != b"0":
        cursor, some = client.call("SSCAN", key, cursor or 0, "COUNT", 1000)
        found.update(some)
    return found
