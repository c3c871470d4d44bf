from queues.layouts.framework import Framework


class Dramatiq(Framework):
    name = "dramatiq"
    build = survey = requeue = None  # type: ignore[assignment]
