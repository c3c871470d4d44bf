"""What an operator asks for. Pages, API and command line all build this one value."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictInt, model_validator

from queues.config.schema import Pop
from queues.config.values import Strict
from queues.model import State

MAX_REFS = 1000

Number = Annotated[StrictInt, Field(ge=0, lt=2**40)]


class Action(StrEnum):
    REQUEUE = "requeue"
    DELETE = "delete"
    TRIM = "trim"


class Order(Strict):
    """An action on a selection of one queue's messages."""

    action: Action
    queue: str = Field(max_length=4000)
    server: str | None = Field(None, description="Needed only where the queue's name is ambiguous.")
    layout: str | None = Field(None, description="Needed only where the queue's name is ambiguous.")
    state: State | None = Field(
        None, description="By default that of the refs, `dead` for a requeue and `waiting` for a trim."
    )
    refs: list[str] | None = Field(None, min_length=1, max_length=MAX_REFS)
    all: StrictBool = False
    keep: Number | None = Field(None, description="For a trim: how many messages stay.")
    drop: Literal["oldest", "newest"] = "oldest"
    limit: Annotated[Number, Field(ge=1)] | None = Field(
        None, description="Only the first N of the selection."
    )
    front: StrictBool = Field(False, description="Requeue to the front of the line, not the back.")
    undo: StrictBool = Field(True, description="False frees the memory at once, and for good.")
    pop: Pop | None = Field(None, description="The end that workers take from, if unknown. It is remembered.")
    key: str | None = Field(
        None, min_length=1, max_length=200, description="The same key is the same operation."
    )

    @model_validator(mode="after")
    def _select_once(self) -> Self:
        chosen = [name for name in ("refs", "all") if getattr(self, name)]
        if self.action is Action.TRIM:
            if self.keep is None or chosen or self.limit:
                raise ValueError("a trim takes `keep`, and no selection or limit")
        elif self.keep is not None or self.drop != "oldest":
            raise ValueError("`keep` and `drop` are for a trim only")
        elif len(chosen) != 1:
            raise ValueError("give exactly one selection: `refs` or `all`")
        if self.action is Action.DELETE and self.state is None and not self.refs:
            raise ValueError("say which `state` to delete from")
        if self.front and self.action is not Action.REQUEUE:
            raise ValueError("`front` is for a requeue only")
        return self
