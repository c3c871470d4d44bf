from queues.layouts.framework import Framework


class Sidekiq(Framework):
    name = "sidekiq"
    build = survey = requeue = None  # type: ignore[assignment]
