"""Which mute covers a queue, and what a new one would do."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from queues import phrases
from queues.model.keys import digest
from queues.model.queue import Queue
from queues.model.sample import QueueStats, Sample
from queues.monitor.overview import is_named
from queues.store.alerts import Alert, Mute


def for_glob(glob: str, server: str | None, until: float, actor: str) -> Mute:
    scope = digest(f"{server or ''}\0{glob}".encode())
    return Mute(f"glob:{scope}", until, actor, server, None, glob)


def for_alert(alert: Alert, until: float, actor: str) -> Mute:
    """Makes a mute of every alert on the same queue or family, or of the same server's own alerts."""
    if alert.family:
        return for_glob(alert.family, alert.server, until, actor)
    return Mute(alert.server_id + alert.queue_id, until, actor, alert.server, alert.layout, alert.queue)


@dataclass(frozen=True)
class MutePreview:
    """What a mute of a name or glob would do, for whoever is about to save it."""

    names: list[str]
    """The known queues that it covers."""
    doubt: str | None
    """Why it may not be what was meant. It is then saved only if that is confirmed."""


def preview_mute(mute: Mute, queues: Sequence[Queue], in_force: Sequence[Mute], now: float) -> MutePreview:
    glob = mute.glob or ""
    names = sorted(queue.name for queue in queues if is_named(queue.name, queue.family, glob))
    doubts = [shortening(mute, in_force, now)]
    if not names:
        similar = get_close_matches(glob, [queue.name for queue in queues], n=1)
        doubts.insert(
            0, f"No known queue matches {glob}." + "".join(f" Did you mean {each}?" for each in similar)
        )
    return MutePreview(names, " ".join(filter(None, doubts)) or None)


def shortening(mute: Mute, in_force: Sequence[Mute], now: float) -> str | None:
    """Returns a warning if the mute would replace one that ends later."""
    longer = next((each for each in in_force if each.scope == mute.scope and each.until > mute.until), None)
    if longer is None:
        return None
    ends = phrases.relative(longer.until - now)
    return f"This would shorten the mute that {longer.actor} set, which ends {ends}."


class Mutes:
    """The mutes that are in force."""

    def __init__(self, mutes: Sequence[Mute]) -> None:
        self._by_scope = {mute.scope: mute for mute in mutes}
        self._globs = [(mute.glob, mute) for mute in mutes if mute.glob]

    def of_queue(self, server_id: str, queue: Queue | QueueStats | None) -> Mute | None:
        """Returns the queue's mute that ends last or, for no queue, the mute of the server's own alerts."""
        if queue is None:
            return self._by_scope.get(server_id)
        return self._last(server_id + queue.id, queue.server, queue.name, queue.family)

    def of_alert(self, alert: Alert, sample: Sample) -> Mute | None:
        """Returns the alert's mute. For a family, that is one which covers all its members.

        A job type with no known queue is also muted while all the queues of its layout are.
        """
        if alert.queue is not None:
            return self._last(alert.server_id + alert.queue_id, alert.server, alert.queue, None)
        own, layout = self._by_scope.get(alert.server_id + alert.queue_id), alert.unqueued_layout
        if own or layout is None:
            return own
        queues = sample.of_layout(layout)
        found = [mute for each in queues if (mute := self.of_queue(alert.server_id, each))]
        return min(found, key=lambda mute: mute.until) if queues and len(found) == len(queues) else None

    def _last(self, scope: str, server: str, name: str, family: str | None) -> Mute | None:
        found = [
            mute
            for glob, mute in self._globs
            if mute.server in (None, server) and is_named(name, family, glob)
        ]
        if scope in self._by_scope:
            found.append(self._by_scope[scope])
        return max(found, key=lambda mute: mute.until, default=None)
