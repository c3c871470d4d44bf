"""The keys of one type that a pass has come by, grouped by pattern, in bounded memory."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from queues.catalog.patterns import MANY, Patterns

MOST_MEMBERS = 100_000
MOST_KEYS = 300_000
MOST_PATTERNS = 60_000


@dataclass(slots=True)
class Members:
    keys: dict[bytes, None] = field(default_factory=dict)
    """In SCAN's order, which changes little from pass to pass."""
    more: int = 0
    """Those that were only counted."""


class Census:
    def __init__(self, patterns: Patterns, kept: Container[bytes]) -> None:
        """The keys in `kept` are held whatever the limits."""
        self._patterns, self._kept = patterns, kept
        self._groups: dict[bytes, Members] = {}
        self._held, self._next_merge = 0, 10 * MANY
        self.overflowed = False
        """Some keys fitted in no group."""

    def add(self, patterns: Mapping[bytes, bytes]) -> None:
        """Takes keys, each with its pattern."""
        for key, pattern in patterns.items():
            members = self._groups.get(pattern)
            if members is None:
                if len(self._groups) >= MOST_PATTERNS and key not in self._kept:
                    self.overflowed = True
                    continue
                members = self._groups[pattern] = Members()
            most = MOST_MEMBERS if self._held < MOST_KEYS else 1
            if len(members.keys) < most or key in self._kept:
                members.keys[key] = None
                self._held += 1
            else:
                members.more += 1
        if len(self._groups) >= self._next_merge:
            self._next_merge = 2 * len(self.groups()) + 10 * MANY

    def groups(self) -> dict[bytes, Members]:
        before = len(self._patterns.wide)
        self._patterns.learn(self._groups)
        if len(self._patterns.wide) > before:
            narrow, self._groups = self._groups, {}
            for pattern, members in narrow.items():
                merged = self._groups.setdefault(self._patterns.widened(pattern), Members())
                merged.keys |= members.keys
                merged.more += members.more
        return self._groups
