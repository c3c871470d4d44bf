from queues.layouts.framework import Framework


class Laravel(Framework):
    name = "laravel"
    build = survey = requeue = None  # type: ignore[assignment]
