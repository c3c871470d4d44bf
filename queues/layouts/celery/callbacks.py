"""Which tasks are called with a callback. A failed result does not show that, so only other calls can."""

from queues.layouts.celery.results import StoredResult
from queues.model.keys import digest
from queues.model.queue import DiscoveredKey, Queue

LINKED = "linked"
"""The version of a discovered key that is the digest of such a task's name."""
MOST_LINKED, MOST_FOLLOWED = 500, 5000


class SeenCallbacks:
    """What one server's held messages and successful results have shown, by the digest of a task's name."""

    def __init__(self) -> None:
        self._linked: set[str] = set()
        self._followed: set[str] = set()

    def is_linked(self, queue: Queue, name: object) -> bool:
        """Tells whether a message of this task has been seen with a callback, by this process or another."""
        key = _digest(name)
        return key in self._linked or key in queue.types_with_callbacks

    def is_followed(self, name: object) -> bool:
        """Tells whether a success of this task had children. A callback is one, as is any task it started."""
        return _digest(name) in self._followed

    def note_linked(self, name: object) -> None:
        if len(self._linked) < MOST_LINKED:
            self._linked.add(_digest(name))

    def note_success(self, result: StoredResult) -> None:
        if result.fields.get("children") and len(self._followed) < MOST_FOLLOWED:
            self._followed.add(_digest(result.fields.get("name")))

    def discovered_keys(self) -> list[DiscoveredKey]:
        """The messages are gone once they have failed, so what they showed must be stored."""
        return [DiscoveredKey("celery", each.encode(), LINKED) for each in self._linked.copy()]


def _digest(name: object) -> str:
    return digest(str(name).encode(errors="replace"))
