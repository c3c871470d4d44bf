"""The JSON that the API and the commands give of schedules."""

from typing import Self

from pydantic import BaseModel, Field

from queues.layouts.schedulers.base import ScheduleState
from queues.monitor.schedules.service import ScheduleReport


class ScheduleSchema(BaseModel):
    server: str
    layout: str
    name: str
    queue: str | None
    every: str | None = Field(description="Its rule in words.")
    last_at: float | None
    next_at: float | None
    missed: bool | None = Field(description="Null where that cannot be told.")
    state: ScheduleState
    status: str = Field(description="How it is doing, in words.")
    pattern: str | None
    zone: str | None
    task: str | None
    data: str | None = Field(description="The start of its job's data, masked.")
    refusal: str | None = Field(description="Why it cannot be run now.")


class SchedulesSchema(BaseModel):
    schedules: list[ScheduleSchema]
    notes: list[str] = Field(description="What could not be read.")

    @classmethod
    def of(cls, report: ScheduleReport, now: float) -> Self:
        schedules = [
            ScheduleSchema.model_validate(
                vars(each) | {"status": each.status(now), "missed": None if each.is_doubtful else each.missed}
            )
            for each in report.schedules
        ]
        return cls(schedules=schedules, notes=[*report.unread, *report.notes])
