"""The drains that can be undone, as the store keeps them for each server."""

from dataclasses import dataclass, replace

from queues import codec
from queues.model.worker import Worker, WorkerDrain
from queues.store import Store

_SNAPSHOT = "drains"
MOST_DRAINS = 500
RESUMED_WITHIN = 600


@dataclass(frozen=True)
class _StoredDrains:
    drains: tuple[WorkerDrain, ...] = ()


class Drains:
    def __init__(self, store: Store, server_id: str) -> None:
        self._store, self._server_id = store, server_id
        self.all = self._read()

    def of(self, layout: str, worker: Worker) -> WorkerDrain | None:
        """A worker that has started since has its queues again."""
        for each in self.all:
            if _key(each) == (layout, worker.prefix, worker.name) and each.at > (worker.started_at or 0):
                return each
        return None

    def add(self, drain: WorkerDrain) -> None:
        """A drain that is resumed after a crash finds only some of the queues, and keeps the others."""
        same = (
            each for each in self.all if _key(each) == _key(drain) and drain.at - each.at < RESUMED_WITHIN
        )
        earlier = [queue for each in same for queue in each.queues]
        self._replace(drain, (replace(drain, queues=tuple(dict.fromkeys([*earlier, *drain.queues]))),))

    def remove(self, drain: WorkerDrain) -> None:
        self._replace(drain, ())

    def _replace(self, old: WorkerDrain, new: tuple[WorkerDrain, ...]) -> None:
        with self._store.database.transaction():
            self.all = (*(each for each in self._read() if _key(each) != _key(old)), *new)[-MOST_DRAINS:]
            self._store.snapshots.save(self._server_id, _SNAPSHOT, codec.dump(_StoredDrains(self.all)))

    def _read(self) -> tuple[WorkerDrain, ...]:
        stored = self._store.snapshots.get(self._server_id, _SNAPSHOT)
        return codec.load(_StoredDrains, stored.body).drains if stored else ()


def _key(drain: WorkerDrain) -> tuple[str, str, str]:
    return drain.layout, drain.prefix, drain.worker
