"""What an operator asks for. Pages, API and command line all build this one value."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, StrictFloat, StrictInt, model_validator

from queues.config.schema import Pop
from queues.config.values import AnyCase, Duration, Strict
from queues.messages.search import TypedFilter
from queues.model.queue import End, State
from queues.model.times import DAY
from queues.operations.start_time import read_start

MAX_REFS = 1000

Number = Annotated[StrictInt, Field(ge=0, lt=2**40)]
Positive = Annotated[StrictInt, Field(ge=1, lt=2**40)]


class Action(StrEnum):
    REQUEUE = "requeue"
    DELETE = "delete"
    TRIM = "trim"
    MOVE = "move"
    PARK = "park"
    EDIT = "edit"
    ADD = "add"
    CLAIM = "claim"
    PAUSE = "pause"
    RESUME = "resume"


OF_A_QUEUE = (Action.PAUSE, Action.RESUME)
"""Actions that concern no messages."""


_SELECTIONS = ("refs", "all", "match", "cause", "worker", "held_for")
_SELECTING = {*_SELECTIONS, "since", "until", "limit", "rate"}
_TAKES = {
    Action.REQUEUE: {*_SELECTING, "front", "max_depth", "group", "stop_if_failing", "at"},
    Action.MOVE: {*_SELECTING, "front", "max_depth", "target", "target_state", "group"},
    Action.PARK: _SELECTING,
    Action.DELETE: {*_SELECTING, "undo", "group"},
    Action.CLAIM: {*_SELECTING, "consumer", "idle", "group"},
    Action.TRIM: {"keep", "drop", "undo"},
    Action.EDIT: {"refs", "body", "body_base64", "front"},
    Action.ADD: {"body", "body_base64", "upload", "front"},
    Action.PAUSE: {"all", "resume_after"},
    Action.RESUME: {"all"},
}
_OF_SOME_ACTIONS = set().union(*_TAKES.values()) - {"undo"}


def _a_start(text: object) -> str:
    """Checks its form alone, so any day serves as today."""
    read_start(str(text), now=DAY)
    return str(text)


class ActionRequest(Strict, TypedFilter):
    """An action on one queue, or on a selection of its messages."""

    action: Action
    queue: str = Field(max_length=4000)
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
    body: str | None = Field(None, description="For an edit or an add. An edit keeps what is left masked.")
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
    key: str | None = Field(
        None, min_length=1, max_length=200, description="The same key is the same operation."
    )

    @model_validator(mode="after")
    def _fit_the_action(self) -> Self:
        given = set(self.model_dump(exclude_defaults=True))
        self._refuse_stray_fields(given)
        if _TAKES[self.action].issuperset(_SELECTIONS):
            self._check_selection(given)
        self._require_fields(given)
        return self

    def _refuse_stray_fields(self, given: set[str]) -> None:
        stray = (given & _OF_SOME_ACTIONS) - _TAKES[self.action]
        if self.action in OF_A_QUEUE and self.state:
            stray.add("state")
        if stray:
            raise ValueError(f"`{min(stray)}` does not go with the action {self.action}")
        if self.target_state is State.PARKED:
            raise ValueError("`target_state` cannot be parked; use the action park")

    def _check_selection(self, given: set[str]) -> None:
        chosen = given.intersection(_SELECTIONS)
        if not chosen or (len(chosen) > 1 and chosen & {"refs", "all"}):
            raise ValueError(
                "give exactly one selection: `refs`, `all`, or any of `match`, `cause`, `worker`, `held_for`"
            )
        selects_active = self.worker or self.held_for
        if selects_active and self.state not in (None, State.ACTIVE):
            raise ValueError("`worker` and `held_for` select only active messages")
        if self.refs and (self.since or self.until):
            raise ValueError("`since` and `until` do not go with `refs`")
        implies_a_state = self.refs or self.cause or selects_active
        if self.action in (Action.DELETE, Action.MOVE) and not (self.state or implies_a_state):
            raise ValueError(f"say which `state` to {self.action} from")

    def _require_fields(self, given: set[str]) -> None:
        if self.action in (Action.EDIT, Action.ADD) and len(given & {"body", "body_base64", "upload"}) != 1:
            raise ValueError("give exactly one of `body` and `body_base64`")
        match self.action:
            case Action.TRIM if self.keep is None:
                raise ValueError("a trim takes `keep`")
            case Action.EDIT if len(self.refs or ()) != 1:
                raise ValueError("an edit takes exactly one ref in `refs`")
            case Action.CLAIM if not self.consumer:
                raise ValueError("a claim takes `consumer`")
            case Action.MOVE if not (self.target or self.target_state):
                raise ValueError("a move takes `target`, `target_state` or both")
