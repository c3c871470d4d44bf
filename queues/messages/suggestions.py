"""Which fields split some messages usefully, the most telling first."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from math import log
from typing import Any

from queues.messages.columns import time_in
from queues.messages.mask.redaction import MASK

MOST_SUGGESTED = 6
_MOST_DEPTH, _MOST_ITEMS, _MOST_FIELDS, _MOST_PATHS, _LONGEST = 4, 4, 100, 2000, 100

# In order: how a job is run says little about whose it is or what it does.
_WEIGHTS = [
    (
        0.1,
        r"attempt|retr(y|ies)|tries|priority|version|timeout|delay|backoff|ttl|encoding|content.?type|^opts",
    ),
    (3, r"tenant|customer|account|\borg|company|client|workspace|project|team|shop|merchant|owner|user"),
    (2, r"(^|\.)((job|display|actor).?name|wrapped|class|task|type|kind|func(tion)?)$|^name$"),
]


def suggest(messages: Sequence[Any]) -> list[str]:
    """`messages` are decoded and masked."""
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    masked = set()
    for message in messages:
        for path, text in islice(_leaves(message, ()), _MOST_FIELDS):
            if MASK in text:
                masked.add(path)
            elif len(text) <= _LONGEST and (path in seen or len(seen) < _MOST_PATHS):
                seen[path][text] += 1
    scores = {
        path: _score(path, values, len(messages)) for path, values in seen.items() if path not in masked
    }
    return sorted(filter(scores.__getitem__, scores), key=lambda path: -scores[path])[:MOST_SUGGESTED]


def _leaves(value: Any, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value[:_MOST_ITEMS])
        for name, child in islice(children, _MOST_FIELDS if len(names) < _MOST_DEPTH else 0):
            if _can_be_asked_for(str(name)):
                yield from _leaves(child, (*names, str(name)))
    elif names and value is not None:
        yield ".".join(names), str(value)


def _can_be_asked_for(name: str) -> bool:
    return 0 < len(name) < 50 and "." not in name and MASK not in name and name.isprintable()


def _score(path: str, values: Counter[str], total: int) -> float:
    """How far the commonest value exceeds an even share, weighted by what the name says. 0 is useless."""
    ((commonest, count),) = values.most_common(1)
    if count < 2 or values.total() * 4 < total or len(values) * 4 > values.total() * 3:
        return 0
    if time_in(path, commonest):
        return 0
    weight = next((weight for weight, words in _WEIGHTS if re.search(words, path.lower())), 1)
    if count == total:
        # It splits nothing, but a flood may well be all that there is.
        return weight / 20 if weight > 1 else 0
    kinds, share = len(values) + (values.total() < total), count / total
    return weight * max(0.001, share * log(share * kinds))
