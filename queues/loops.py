"""Background work that no error ends."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count

from queues.errors import Problem

log = logging.getLogger("qdeck")


def repeat(
    name: str, stopping: threading.Event, turn: Callable[[], float], wake: threading.Event | None = None
) -> threading.Thread:
    """Runs `turn` in a thread until `stopping` is set. Each turn returns how long to rest.

    Setting `wake` ends a rest early. Whoever sets `stopping` must then set `wake` too.
    """

    def loop() -> None:
        last_problem, rest = "", 0.0
        while True:
            (wake or stopping).wait(rest)
            if wake:
                wake.clear()
            if stopping.is_set():
                return
            try:
                rest, last_problem = turn(), ""
            except Problem as problem:
                if str(problem) != last_problem:
                    log.warning("%s: %s", name, problem)
                rest, last_problem = 1, str(problem)
            except Exception:
                log.exception("%s failed", name)
                rest = 5

    thread = threading.Thread(target=loop, name=name, daemon=True)
    thread.start()
    return thread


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
