"""The fields that a request can have. Each action says which of them it takes."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StrictBool, StrictFloat, StrictInt

from queues.config.schema import Pop
from queues.config.values import AnyCase, Duration, Name, Strict
from queues.messages.search import TypedFilter
from queues.model.queue import End, State
from queues.model.times import DAY
from queues.operations.start_time import read_start

MAX_REFS = 1000

Number = Annotated[StrictInt, Field(ge=0, lt=2**40)]
Positive = Annotated[StrictInt, Field(ge=1, lt=2**40)]


def _a_start(text: object) -> str:
    """Checks only the form of a start time, so any day serves as today."""
    read_start(str(text), now=DAY)
    return str(text)


class RequestFields(Strict, TypedFilter):
    """A request before its action has checked it. Callers build an ActionRequest."""

    action: str
    queue: str = Field("", max_length=4000, description="Required, unless a worker or a schedule is named.")
    server: str | None = Field(None, description="Needed only where the queue's name is ambiguous.")
    layout: str | None = Field(None, description="Needed only where the queue's name is ambiguous.")
    state: State | None = Field(None, description="By default that of the refs; else `dead` for a requeue.")
    refs: list[str] | None = Field(None, min_length=1, max_length=MAX_REFS)
    all: StrictBool = Field(
        False, description="Every message. For a pause of RQ: every queue, as it must be."
    )
    keep: Number | None = Field(None, description="For a trim: how many messages stay.")
    drop: Literal["oldest", "newest"] = "oldest"
    limit: Positive | None = Field(None, description="Only the first N of the selection.")
    rate: Annotated[StrictFloat, Field(ge=0.01, le=10**7)] | None = Field(
        None, description="Messages a second."
    )
    max_depth: Positive | None = Field(None, description="Pause while the target holds this many.")
    stop_if_failing: StrictBool = Field(
        True, description="A paced requeue of dead letters stops if most of them come back dead."
    )
    at: Annotated[str, BeforeValidator(_a_start)] | None = Field(
        None, description="For a requeue: when it starts. A wait such as 30m, Unix time, or a UTC time."
    )
    front: StrictBool = Field(False, description="To the front of the line, not the back.")
    target: str | None = Field(None, max_length=4000, description="For a move: a queue of the same server.")
    target_state: State | None = None
    job_name: Name | None = Field(None, description="For add_job: the task, class or name of the new job.")
    schedule: Name | None = Field(None, description="For run_schedule: the schedule's name.")
    body: str | None = Field(None, description="A message, or a job's data. What is left masked is kept.")
    body_base64: str | None = Field(None, description="In place of `body`: exact bytes.")
    upload: str | None = Field(
        None, pattern="^[0-9a-f]{16}$", description="For an add: a checked import file."
    )
    consumer: str | None = Field(
        None, min_length=1, max_length=500, description="For a claim: who gets the entries."
    )
    group: str | None = Field(
        None,
        min_length=1,
        max_length=2000,
        description="For a stream's active entries: only this consumer group's.",
    )
    idle: Annotated[float, Field(ge=0, le=10**9)] = Field(
        60, description="For a claim: the least seconds idle."
    )
    resume_after: Annotated[Duration, Field(ge=1, le=30 * 86400)] | None = Field(
        None, description="For a pause: how long it lasts, such as 30m."
    )
    undo: StrictBool = Field(True, description="False keeps no trash of a delete, and no copy of a requeue.")
    pop: Pop | None = Field(None, description="The end that workers take from, if unknown. It is remembered.")
    dead_oldest: Annotated[End, AnyCase] | None = Field(
        None, description="The end of the dead list where the oldest stands, if unknown. It is remembered."
    )
    confirm_target: StrictBool = Field(False, description="Allows a write to a key that has never been seen.")
    accept_risk: StrictBool = Field(
        False, description="A requeue also sends the failed tasks that may repeat or lose other tasks."
    )
    key: str | None = Field(
        None, min_length=1, max_length=200, description="The same key is the same operation."
    )

    @property
    def given(self) -> set[str]:
        """The names of the fields that differ from their defaults."""
        return set(self.model_dump(exclude_defaults=True))
