"""What the leading worker does for a server's operations. A failure in one never holds up the others."""

import time
from contextlib import suppress
from math import inf

from queues import codec
from queues.broker.client import Client
from queues.broker.keys import own_key
from queues.broker.receipts import REVIEWED_FOR
from queues.broker.replies import info_fields
from queues.broker.turns import TurnHolder, turn_key
from queues.catalog.catalog import Catalog
from queues.errors import Refused
from queues.loops import logging_failure
from queues.model.queue import Queue, State
from queues.operations.executor import Executor
from queues.operations.leftovers import LeftoverSearch
from queues.operations.outcomes.watch import OutcomeWatch
from queues.operations.plan import Plan
from queues.store import Store
from queues.store.operations import Status

SWEEP_EVERY = 300
DELETED_AT_ONCE = 500
"""Rows of the audit log. More would hold the store's lock for too long."""


class Upkeep:
    def __init__(self, catalog: Catalog, store: Store, executor: Executor) -> None:
        self._catalog, self._store, self._records, self._executor = catalog, store, store.operations, executor
        self._outcomes = OutcomeWatch(catalog, store)
        self._leftovers = LeftoverSearch()
        self._swept_at: dict[str, float] = {}
        self._delete_at = -inf

    def tend(self, client: Client) -> None:
        """Call it every second."""
        writable = not (self._catalog.settings.read_only or client.read_only)
        if writable:
            with logging_failure(f"checking the receipts on {client.name}"):
                self.review(client)
        for operation in self._records.adopt(client.id, self._executor.owner):
            self._executor.run(operation, resumed=True)
        if writable:
            self.free_old_trash(client)
        self._outcomes.look(client)
        self._records.prune()
        self._delete_old_activity()
        if client.clock.monotonic() - self._swept_at.get(client.id, -inf) > SWEEP_EVERY:
            self._store.scratch.sweep()
            self._store.followed.sweep()
            self._store.delete_runs_of_removed_servers()
            if writable:
                self._leftovers.restore(client, self._catalog.queues(client))
            self._swept_at[client.id] = client.clock.monotonic()

    def _delete_old_activity(self) -> None:
        """While there is more to delete, it goes on at the next call."""
        now = self._store.clock.monotonic()
        if now < self._delete_at:
            return
        self._delete_at = now + SWEEP_EVERY
        deleted = [each.delete_old(DELETED_AT_ONCE) for each in (self._records, self._store.changes)]
        if DELETED_AT_ONCE in deleted:
            self._delete_at = now

    def free_old_trash(self, client: Client) -> None:
        for operation in self._records.expired_trash(client.id):
            with logging_failure(f"freeing the trash of operation {operation.id}"):
                self._executor.empty_trash(operation)

    def review(self, client: Client) -> None:
        """After a restart or a failover, recent operations are settled again from their receipts."""
        recent = self._records.run_ids(client.id, client.clock.now() - REVIEWED_FOR)
        if not recent:
            return
        nodes = {node.get("run_id"): node for node in map(info_fields, client.everywhere("INFO"))}
        self._records.unsettle([id for id, run_id in recent.items() if run_id not in nodes])
        for id, run_id in recent.items():
            if nodes.get(run_id, {}).get("evicted_keys", "0") != "0":
                self._stop_reviewing_if_evicted(client, id)

    def _stop_reviewing_if_evicted(self, client: Client, id: str) -> None:
        """Stops checking an evicted receipt, whose absence after a restart would look like a rollback."""
        source = codec.load(Plan, self._records.get(id).plan).source.key
        if not client.call("EXISTS", own_key(source, id, "receipt")):
            self._records.update(id, run_id=None)

    def finish_interrupted(self, queue: Queue, seconds: float) -> bool:
        """Completes what a dead process left half done in a queue. Tells whether its order changed."""
        client = self._catalog.clients[queue.server]
        with suppress(Refused):
            self.review(client)
        changed = self._leftovers.restore(client, [queue])
        keys = [turn_key(bin) for bin in queue.bins.get(State.DEAD, ()) if bin.may_rotate]
        holders = [
            TurnHolder.parse(text)
            for text in client.each([("GET", key) for key in keys])
            if isinstance(text, bytes)
        ]
        stalled = [holder.operation_id for holder in holders if holder.is_stalled(client.clock.now())]
        adopted = self._records.adopt(client.id, self._executor.owner, queue.id, also=stalled)
        deadline = time.monotonic() + seconds
        for operation in adopted:
            self._executor.run(operation, resumed=True)
            while self._executor.is_running(operation.id) and time.monotonic() < deadline:
                self._executor.keep_own()
                self._executor.join(operation.id, 0.5)
        # The leader may be settling some after a restart, and until then no look at their outcomes counts.
        while self._records.is_settling(client.id, queue.id) and time.monotonic() < deadline:
            time.sleep(0.02)
        if stalled and not adopted and not self._records.recent(1, id=stalled[0], status=Status.RUNNING):
            # Its operation is in no store that this qdeck knows, so nobody will finish the turn.
            client.call("UNLINK", *keys)
        return changed or bool(stalled)
