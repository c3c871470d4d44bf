from queues.layouts.framework import Framework


class RQ(Framework):
    name = "rq"
    build = survey = requeue = None  # type: ignore[assignment]
