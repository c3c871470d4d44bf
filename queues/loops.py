"""Background work that no error ends."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count

from queues.errors import Problem

log = logging.getLogger("qdeck")


@dataclass(frozen=True)
class Loop:
    """Work that is repeated in the background. A test calls its turns itself, with no thread."""

    name: str
    turn: Callable[[], float]
    """Does what is due, and returns the seconds to rest."""
    wake: threading.Event = field(default_factory=threading.Event)
    """Setting it ends a rest early."""

    def start(self, stopping: threading.Event) -> threading.Thread:
        """Repeats the turn in a thread. To end it, set `stopping` and then `wake`."""
        thread = threading.Thread(target=self._repeat, args=(stopping,), name=self.name, daemon=True)
        thread.start()
        return thread

    def _repeat(self, stopping: threading.Event) -> None:
        last_problem, rest = "", 0.0
        while True:
            self.wake.wait(rest)
            self.wake.clear()
            if stopping.is_set():
                return
            try:
                rest, last_problem = self.turn(), ""
            except Problem as problem:
                if str(problem) != last_problem:
                    log.warning("%s: %s", self.name, problem)
                rest, last_problem = 1, str(problem)
            except Exception:
                log.exception("%s failed", self.name)
                rest = 5


@contextmanager
def logging_failure(what: str) -> Iterator[None]:
    """Logs an error and goes on. The same one is not logged again for a while."""
    try:
        yield
    except Exception as error:
        log_failure(what, error)


def log_failure(what: str, error: Exception) -> None:
    if next(_occurrences(what, repr(error), int(time.monotonic() // 600))):
        return
    if isinstance(error, Problem):
        log.warning("%s: %s", what, error)
    else:
        log.error("%s failed", what, exc_info=error)


@lru_cache(maxsize=1000)
def _occurrences(what: str, error: str, period: int) -> Iterator[int]:
    return count()
