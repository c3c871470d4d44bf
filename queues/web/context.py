"""What every view needs: the deck, and validated input."""

from collections.abc import Mapping
from typing import Any, TypeVar

from flask import current_app, g, request
from pydantic import BaseModel, ValidationError

from queues.config.values import explain
from queues.deck import Deck
from queues.errors import Invalid
from queues.model import Queue

M = TypeVar("M", bound=BaseModel)


def deck() -> Deck:
    found: Deck = current_app.extensions["deck"]
    return found


def actor() -> str:
    return str(g.actor)


def validated(model: type[M], given: Mapping[str, Any] | bytes) -> M:
    """From a JSON body, or from a query or form, where every value is text."""
    try:
        if isinstance(given, bytes):
            return model.model_validate_json(given)
        return model.model_validate(
            {name: value for name, value in given.items() if value != ""}, strict=False
        )
    except ValidationError as error:
        raise Invalid(explain(error)) from None


def asked_queue() -> Queue:
    values = request.values
    if "queue" not in values:
        raise Invalid("queue: is required; add it")
    return deck().catalog.find(values["queue"], values.get("server") or None, values.get("layout") or None)
