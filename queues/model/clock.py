"""The one source of the time. A `Deck` passes its clock to the store, the catalog and each client."""

import time


class Clock:
    """It says when something happened, is due or expires. Tests pass one that they can set."""

    def now(self) -> float:
        """Unix time, for whatever is stored, shown, or compared with another process."""
        return time.time()  # noqa: TID251

    def monotonic(self) -> float:
        """Seconds that never go back, for intervals within this process."""
        return time.monotonic()

    def stopwatch(self) -> float:
        """Seconds by which work is timed, to cut it into slices or to rest in proportion to its cost."""
        return time.monotonic()


SYSTEM_CLOCK = Clock()
