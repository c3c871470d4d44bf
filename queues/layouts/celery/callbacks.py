"""Which tasks are called with a callback. A failed result does not show that, so other calls must."""

from queues.layouts.celery.events import LONGEST_NAME
from queues.layouts.celery.results import StoredResult

MOST_NAMES = 5000


class SeenCallbacks:
    """What one server's held messages and successful results have shown, by the task's name."""

    def __init__(self) -> None:
        self._linked: set[str] = set()
        self._seen: set[str] = set()

    def is_linked(self, name: str) -> bool:
        return name[:LONGEST_NAME] in self._linked

    def is_known(self, name: str) -> bool:
        return name[:LONGEST_NAME] in self._seen

    def note_success(self, result: StoredResult) -> None:
        """A callback is among the result's children, as is any other task that it started."""
        if isinstance(name := result.fields.get("name"), str):
            self.note(name, is_linked=bool(result.fields.get("children")))

    def note(self, name: str, *, is_linked: bool) -> None:
        if len(self._seen) < MOST_NAMES or self.is_known(name):
            if is_linked:
                self._linked.add(name[:LONGEST_NAME])
            self._seen.add(name[:LONGEST_NAME])
