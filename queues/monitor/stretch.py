"""The stretch of time that a chart is asked for."""

import re
import time
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from queues.config.values import Duration
from queues.messages.search import parse_moment
from queues.store.history import HOUR, TIERS

# A query string turns the plus of an offset into a space.
_LOST_PLUS = re.compile(r"(T[\d:.]+) (?=\d\d:?\d\d$)")


def _moment(text: object) -> float:
    return parse_moment(_LOST_PLUS.sub(r"\1+", str(text)))


_Moment = Annotated[float, BeforeValidator(_moment, json_schema_input_type=str)]


class Stretch(BaseModel):
    range: Duration = Field(
        HOUR, gt=0, le=max(TIERS.values()), description="Such as 15m, 1h or 30d, back from `to`."
    )
    start: _Moment | None = Field(
        None, alias="from", description="In place of `range`: Unix time, an ISO date, or how long ago."
    )
    end: _Moment | None = Field(None, alias="to", description="By default now.")

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.start is None:
            return self
        if "range" in self.model_fields_set:
            raise ValueError("give either from or range, not both")
        if self.start >= time.time():
            raise ValueError("from: is in the future")
        if self.end is not None and self.start >= self.end:
            raise ValueError("from: should be before to")
        return self

    def back_from(self, now: float) -> tuple[float, float | None]:
        """How many seconds ago it starts, and when it ends unless that is now."""
        if self.start is not None:
            return now - self.start, self.end
        if self.end is None or self.end >= now:
            return self.range, None
        return now - self.end + self.range, self.end
