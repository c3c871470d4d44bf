"""The longest command that qdeck sent, by Redis's own clock."""

from collections.abc import Iterator
from contextlib import contextmanager

import redis

from benchmarks.report import Figure

BUDGET_MS = 25
FLOOR_MS = 0.1
CAPACITY = 100_000


class Slowlog:
    """Collects a figure for each watched block. Seed outside them: every client's commands count."""

    def __init__(self, client: redis.Redis) -> None:
        self._client = client
        self.figures: list[Figure] = []
        client.config_set("slowlog-log-slower-than", int(FLOOR_MS * 1000))
        client.config_set("slowlog-max-len", CAPACITY)

    @contextmanager
    def watching(self, name: str, bare_lrem: float | None = None) -> Iterator[None]:
        """For the middle of a list, the target is a ratio to a bare LREM there, in milliseconds."""
        self._client.slowlog_reset()
        yield
        entries = self._client.slowlog_get(CAPACITY)
        assert len(entries) < CAPACITY, "SLOWLOG overflowed, so the longest command may be missing"
        # Freeing the previous block's entries is itself logged.
        commands = [(entry["duration"] / 1000, entry["command"].split()[0].decode()) for entry in entries]
        commands = [each for each in commands if each[1] != "SLOWLOG"]
        longest, command = max(commands, default=(FLOOR_MS, "none this long"))
        over = sum(duration > BUDGET_MS for duration, _ in commands)
        note = f"{command}; {over} over the target" if over else command
        figure = Figure(name, longest, "ms", at_most=BUDGET_MS, note=note)
        if bare_lrem:
            note = f"{longest:.1f} ms; bare LREM {bare_lrem:.1f} ms"
            figure = Figure(name, longest / bare_lrem, "×", at_most=1.3, note=note)
        self.figures.append(figure)
