"""Dead letters whose job may be running or may have run, so that only a person should requeue them."""

from abc import ABC, abstractmethod

from queues.broker.client import Client
from queues.config.schema import Settings
from queues.model.queue import Bin, Queue

USUAL_LIMIT = 3600
"""Seconds for which a job with no known time limit is taken to go on after its worker was lost."""
MAY_BE_RUNNING = "it failed only because its worker fell silent, so it may still be running"


class DoubtsFailures(ABC):
    """A layout whose framework records some failures that may not be the end of their job."""

    @abstractmethod
    def doubt(self, body: bytes, settings: Settings, now: float) -> str | None:
        """Why no policy may send this dead letter now, if there is a reason. A reason may lapse with time."""

    def doubt_by_other_jobs(self, client: Client, queue: Queue, bin: Bin, body: bytes) -> str | None:
        """Returns such a reason that only other jobs show. It sends no command."""
        return None


def may_be_running(since: float | None, limit: object, now: float) -> str | None:
    """For a job that failed because its worker was lost. `limit` is its time limit in seconds, if any."""
    seconds = limit if isinstance(limit, int | float) and limit > 0 else USUAL_LIMIT
    return MAY_BE_RUNNING if since is None or now - since < seconds else None
