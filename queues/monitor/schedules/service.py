"""What pages, API and commands ask of schedules."""

from queues.catalog.catalog import Catalog
from queues.loops import Loop
from queues.monitor.service import Monitor
from queues.store import Store


class ScheduleService:
    def __init__(self, catalog: Catalog, store: Store, monitor: Monitor) -> None:
        self.loops: list[Loop] = []
