"""Background loops that no error ends."""

import logging
import threading
from collections.abc import Callable

from queues.errors import Problem

log = logging.getLogger("qdeck")


def repeat(name: str, stopping: threading.Event, turn: Callable[[], float]) -> threading.Thread:
    """Runs `turn` in a thread until told to stop. It answers how long to rest."""

    def loop() -> None:
        last_problem, rest = "", 0.0
        while not stopping.wait(rest):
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
