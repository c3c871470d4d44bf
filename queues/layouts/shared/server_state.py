"""What layouts remember about one server between polls. A layout itself holds no state."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

from queues.broker.client import Client
from queues.config.servers import ServerConfig
from queues.model.clock import Clock

T = TypeVar("T")


class StatefulClient(Client):
    """A deck has one for each server, so no two servers or decks share what is remembered."""

    def __init__(self, config: ServerConfig, clock: Clock) -> None:
        super().__init__(config, clock)
        self.state: dict[Hashable, Any] = {}
        self.state_lock = Lock()


def state_of(client: Client, make: Callable[..., T], *arguments: Hashable) -> T:
    """Returns the server's one `make(*arguments)`, which is made at first use.

    The arguments identify the object, so none may be a lambda or a partial that is made for the call.
    """
    assert isinstance(client, StatefulClient)
    with client.state_lock:
        if (make, arguments) not in client.state:
            client.state[make, arguments] = make(*arguments)
        state: T = client.state[make, arguments]
        return state
