"""The job types and the queues that a question about runs is about."""

from collections.abc import Iterator
from dataclasses import dataclass

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import NotFound
from queues.layouts import LAYOUTS
from queues.model.queue import KeyUse, Queue
from queues.model.run import JobType
from queues.store import Store


@dataclass(frozen=True)
class RunScope:
    clients: dict[str, Client]
    """By their ids."""
    types: list[JobType]
    queue: Queue | None = None
    """The one queue that was asked for, if it is still known."""
    layout: str | None = None
    is_gone: bool = False
    """One queue was asked for, and only its figures are left."""

    def server_of(self, job_type: JobType) -> str:
        return self.clients[job_type.server_id].name

    def queues(self, catalog: Catalog) -> Iterator[Queue]:
        if self.queue:
            yield self.queue
            return
        for client in () if self.is_gone else self.clients.values():
            for queue in catalog.queues(client):
                if queue.use is KeyUse.QUEUE and self.layout in (None, queue.layout):
                    yield queue


def find_scope(
    catalog: Catalog, store: Store, queue: str | None, server: str | None, layout: str | None
) -> RunScope:
    """A queue whose keys have gone is found for as long as its figures are kept."""
    if server and server not in catalog.clients:
        raise NotFound(f"No server is named {server[:200]!r}. There is: {', '.join(catalog.clients)}.")
    if layout and layout not in LAYOUTS:
        raise NotFound(f"No layout is named {layout[:200]!r}. There is: {', '.join(LAYOUTS)}.")
    clients = {each.id: each for each in catalog.clients.values() if server in (None, each.name)}
    unknown = None
    if queue:
        try:
            found = catalog.find(queue, server, layout)
        except NotFound as problem:
            unknown = problem
        else:
            client = catalog.clients[found.server]
            own = store.run_figures.types([client.id], found.id)
            return RunScope({client.id: client}, own, found, found.layout)
    types = [
        each
        for each in store.run_figures.types(list(clients))
        if layout in (None, each.layout) and queue in (None, each.queue)
    ]
    if unknown and not types:
        raise unknown
    return RunScope(clients, types, layout=layout, is_gone=unknown is not None)
