"""What an operator asks for. Pages, API and command line all build this one value."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import model_validator

from queues.operations.actions.registry import ACTIONS
from queues.operations.fields import RequestFields

if TYPE_CHECKING:
    ActionName = str
else:
    ActionName = Literal[tuple(ACTIONS)]

_OF_SOME_ACTIONS = {name for action in ACTIONS.values() for name in action.fields}


class ActionRequest(RequestFields):
    """An action on one queue, or on a selection of its messages."""

    action: ActionName

    @model_validator(mode="after")
    def _fit_the_action(self) -> Self:
        action = ACTIONS[self.action]
        if not (self.queue or action.finds_its_queue):
            raise ValueError("queue: is required; add it")
        if stray := (self.given & _OF_SOME_ACTIONS) - action.fields:
            raise ValueError(f"`{min(stray)}` does not go with the action {self.action}")
        action.check(self)
        return self
