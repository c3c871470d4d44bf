"""qdeck's own data. It is never kept in a watched Redis, which may be the thing that is full or down."""

from pathlib import Path

from queues.messages.mask import NO_MASK, Mask
from queues.model.clock import SYSTEM_CLOCK, Clock
from queues.store.alerts import AlertRecords
from queues.store.attempts import AttemptRecords
from queues.store.catalog import CatalogRecords
from queues.store.changes import ChangeRecords
from queues.store.database import Database
from queues.store.flow_changes import FlowChangeRecords
from queues.store.followed import FollowedRecords
from queues.store.history import HistoryRecords
from queues.store.leases import Leases, Secrets
from queues.store.notifications import NotificationRecords
from queues.store.operations import OperationRecords
from queues.store.people import PeopleRecords
from queues.store.policies import PolicyRecords
from queues.store.run_figures import TYPES_KEPT, RunFigureRecords
from queues.store.run_sources import RunSourceRecords
from queues.store.runs import RunRecords
from queues.store.samples import SampleRecords
from queues.store.scratch import ScratchRecords
from queues.store.sign_ins import SignInRecords
from queues.store.snapshots import SnapshotRecords


class Store:
    def __init__(
        self, folder: Path, url: str | None = None, mask: Mask = NO_MASK, clock: Clock = SYSTEM_CLOCK
    ) -> None:
        """`mask` hides the secrets of filters in the record of operations and changes."""
        self.clock = clock
        self.database = Database(folder, url, clock)
        self.alerts = AlertRecords(self.database)
        self.followed = FollowedRecords(self.database)
        self.history = HistoryRecords(self.database)
        self.notifications = NotificationRecords(self.database)
        self.catalog = CatalogRecords(self.database)
        self.changes = ChangeRecords(self.database, mask)
        self.leases = Leases(self.database)
        self.operations = OperationRecords(self.database, mask)
        self.people = PeopleRecords(self.database)
        self.policies = PolicyRecords(self.database)
        self.runs = RunRecords(self.database)
        self.run_figures = RunFigureRecords(self.database)
        self.run_sources = RunSourceRecords(self.database)
        self.samples = SampleRecords(self.database)
        self.scratch = ScratchRecords(self.database)
        self.snapshots = SnapshotRecords(self.database)
        self.secrets = Secrets(self.database)
        self.flow_changes = FlowChangeRecords(self.database)
        self.sign_ins = SignInRecords(self.database)

    def attempts(self, server_id: str, queue_id: str, state: str) -> AttemptRecords:
        return AttemptRecords(self.database, server_id, queue_id, state)

    def delete_runs_of_removed_servers(self) -> None:
        """A server's own recorder prunes its runs, so those of a server that nobody records would stay."""
        for server_id in self.run_sources.servers_not_recorded_since(self.clock.now() - TYPES_KEPT):
            with self.database.together():
                self.runs.prune(server_id, kept=0)
                self.run_figures.prune(server_id)
                self.run_sources.forget(server_id)
