"""The newest dead letters, among which a requeued message stands if it has died again."""

from dataclasses import dataclass

from queues.browse.selection import Selection
from queues.browse.tracing import identified, payload_of

MOST_ARRIVALS = 20_000


@dataclass(frozen=True)
class Arrival:
    identity: str
    new: bool
    """It is among as many as have arrived, and not among the few that were read beyond them."""
    kept: bool
    """The selection's filter keeps it. Only a new one is judged."""
    payload: str | None


def read_arrivals(selection: Selection, count: int, beyond: int = 0) -> list[Arrival]:
    """With several dead keys, or one whose order is only assumed, more than `count` may pass for new."""
    whole, count, arrivals = selection.unfiltered(), max(0, count), list[Arrival]()
    for part, bin in enumerate(whole.bins):
        for backward in (True, False) if bin.head_assumed else (True,):
            newest = identified(whole, part, min(count + beyond, MOST_ARRIVALS), backward=backward)
            for at, (entry, identity) in enumerate(newest):
                kept = at < count and (not selection.filter or bool(selection.keeps(part, [entry])))
                arrivals.append(
                    Arrival(
                        identity, at < count, kept, payload_of(whole, part, entry) if at < count else None
                    )
                )
    return arrivals
