from queues.layouts.framework import Framework


class BullMQ(Framework):
    name = "bullmq"
    build = survey = requeue = None  # type: ignore[assignment]
