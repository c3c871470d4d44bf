"""Choosing among schedules."""

from pydantic import BaseModel, Field

from queues.monitor.schedules.schedule import Schedule


class SchedulesQuery(BaseModel):
    queue: str | None = Field(None, max_length=4000)
    server: str | None = None
    layout: str | None = None
    q: str | None = Field(None, max_length=500, description="Text in the name, the queue or the job's name.")

    def fits(self, schedule: Schedule) -> bool:
        texts = (schedule.name, schedule.queue or "", schedule.task or "")
        return (
            self.queue in (None, schedule.queue)
            and self.server in (None, schedule.server, schedule.queue_server)
            and self.layout in (None, schedule.layout)
            and any((self.q or "").lower() in text.lower() for text in texts)
        )
