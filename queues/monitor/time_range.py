"""The range of time that a chart or a timeline is asked for."""

import re
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from queues.config.values import Duration
from queues.errors import Invalid
from queues.messages.search import check_moment, parse_moment
from queues.store.history import HOUR, TIERS

# A query string turns the plus of an offset into a space.
_LOST_PLUS = re.compile(r"(T[\d:.]+) (?=\d\d:?\d\d$)")


def _moment(text: object) -> str:
    return check_moment(_LOST_PLUS.sub(r"\1+", str(text)))


_Moment = Annotated[str, BeforeValidator(_moment)]


class TimeRange(BaseModel):
    range: Duration = Field(
        HOUR, gt=0, le=max(TIERS.values()), description="Such as 15m, 1h or 30d, back from `to`."
    )
    start: _Moment | None = Field(
        None, alias="from", description="In place of `range`: Unix time, an ISO date, or how long ago."
    )
    end: _Moment | None = Field(None, alias="to", description="By default now.")

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if self.start is not None and "range" in self.model_fields_set:
            raise ValueError("give either from or range, not both")
        return self

    def back_from(self, now: float) -> tuple[float, float | None]:
        """Returns how many seconds ago the range starts, and its end, which is None if that is now."""
        end = None if self.end is None else parse_moment(self.end, now)
        if self.start is None:
            return (self.range, None) if end is None or end >= now else (now - end + self.range, end)
        start = parse_moment(self.start, now)
        if start >= now:
            raise Invalid("from: is in the future.")
        if end is not None and start >= end:
            raise Invalid("from: should be before to.")
        return now - start, end
