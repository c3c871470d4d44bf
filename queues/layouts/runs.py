"""How a layout reports the runs of its jobs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from queues.broker.client import Client
from queues.config.schema import Settings
from queues.model.queue import DiscoveredKey, Queue
from queues.model.run import RunBatch


class RunContext(NamedTuple):
    """What a source starts from."""

    client: Client
    settings: Settings
    cursors: Mapping[str, str]
    """Its cursors, as they were stored with the last batch."""
    through: float | None
    """When this server's runs were last recorded, if ever. A source that cannot look back has a gap since."""
    learn: Callable[[Sequence[DiscoveredKey]], object] = lambda found: None
    """Adds to the catalog what only the runs show, such as results in another database."""


class RunSource(ABC):
    """Reads one layout's runs on one server. Only the leader has one, and only one thread calls it.

    If a batch cannot be stored, the source is closed, and a new one starts from the stored cursors.
    """

    @abstractmethod
    def read(self, queues: Sequence[Queue], now: float) -> RunBatch:
        """Returns a bounded batch of what is new. If it raises a Problem, it must lose nothing by that."""

    def close(self) -> None:  # noqa: B027
        """Ends any subscription."""


class RecordsRuns(ABC):
    """The capability of a layout that can tell something of its jobs' runs."""

    @abstractmethod
    def run_source(self, context: RunContext) -> RunSource: ...
