"""Short ways to act on a deck, as its pages and API do."""

import sys
import tomllib

from queues import codec
from queues.config.schema import Settings
from queues.messages.search import Filter
from queues.model.queue import State
from queues.operations.request import ActionRequest
from queues.operations.upkeep import Upkeep
from tests.support.processes import TOKEN, eventually

MAIL = """
[[queue]]
name = "mail"
pop = "right"
dead = "mail:dead"
dead_oldest = "right"
active = "mail:processing"
delayed = "mail:delayed"
"""


def settings_for(url, folder, config="", **more):
    return Settings.model_validate(
        {"redis": url, "data": folder, "token": TOKEN} | tomllib.loads(config) | more
    )


def finished(deck, operation):
    return eventually(lambda: not (now := deck.operations.wait(operation.id, 1)).running and now, 60)


def act(deck, action, queue="mail", **request):
    """Runs an operation to its end."""
    return finished(
        deck, deck.operations.start(ActionRequest(action=action, queue=queue, **request), "tester")
    )


def undo(deck, operation, **options):
    return finished(deck, deck.operations.undo(operation.id, "tester", **options))


def traced(deck, operation):
    """The operation, after a leader has looked for its messages. It is a new one, so it has no rest due."""
    Upkeep(deck.catalog, deck.store, deck.executor).tend(deck.executor.client(operation))
    return deck.store.operations.get(operation.id)


def messages(deck, queue="mail", state="dead", page=1000, backward=False, **filter):
    """Every message of a state, page after page."""
    selection = deck.select(deck.catalog.examined(deck.catalog.find(queue)), State(state), Filter(**filter))
    found, cursor = [], selection.start(backward=backward)
    while cursor:
        listing = selection.listing(page, cursor)
        found, cursor = found + listing.messages, listing.cursor
    return found


def refs(found):
    return [codec.ref_token(message.ref) for message in found]


def numbered(count, prefix="m"):
    return [f"{prefix}{at}".encode() for at in range(count)]


def start(deck, action, queue="mail", **request):
    return deck.operations.start(ActionRequest(action=action, queue=queue, **request), "tester")


def shrink_batches(monkeypatch, size):
    """Each module holds its own copy of the limit."""
    for name, module in list(sys.modules.items()):
        if name.startswith("queues.") and hasattr(module, "BATCH_BYTES"):
            monkeypatch.setattr(module, "BATCH_BYTES", size)
