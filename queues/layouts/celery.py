from queues.layouts.framework import Framework


class Celery(Framework):
    name = "celery"
    build = survey = requeue = None  # type: ignore[assignment]
