"""Stopping Celery's tasks, and draining its workers."""


class CommandsCeleryWorkers:
    pass
