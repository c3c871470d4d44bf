"""The one source of the time. A `Deck` passes its clock to the store, the catalog and each client."""

import time


class Clock:
    """It says when something happened, is due or expires. Tests pass one that they can set.

    How long real work may take, such as one slice of a search, is measured with `time.monotonic` instead.
    """

    def now(self) -> float:
        """Unix time, for whatever is stored, shown, or compared with another process."""
        return time.time()  # noqa: TID251

    def monotonic(self) -> float:
        """Seconds that never go back, for intervals within this process."""
        return time.monotonic()

    def stopwatch(self) -> float:
        """Seconds by which background work is timed, so that it can rest in proportion to what it cost."""
        return time.monotonic()


SYSTEM_CLOCK = Clock()
