"""The JSON API. Each module adds its calls to the one blueprint."""

from queues.web.api import (
    activity,
    due,
    files,
    flows,
    jobs,
    messages,
    monitoring,
    operations,
    policies,
    schedules,
    workers,
)
from queues.web.api.base import blueprint

__all__ = [
    "activity",
    "blueprint",
    "due",
    "files",
    "flows",
    "jobs",
    "messages",
    "monitoring",
    "operations",
    "policies",
    "schedules",
    "workers",
]
