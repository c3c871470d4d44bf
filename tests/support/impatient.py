"""qdeck's gunicorn worker, with limits short enough to wait out."""

from queues.web.worker import GunicornWorker


class ImpatientWorker(GunicornWorker):
    head_seconds = stall_seconds = 1
    body_seconds = 5
