"""A paging service's URL, as Apprise reads it."""

from typing import Any
from urllib.parse import urlsplit

from apprise import Apprise

from queues.alerts.senders.base import CONNECT_TIMEOUT, SEND_TIMEOUT, Request
from queues.config.receivers import endpoint_of


class Account:
    def __init__(self, url: str) -> None:
        self._endpoint = endpoint_of(url)
        service: Any = Apprise.instantiate(url)
        self.service = service
        self.given: dict[str, Any] = service.parse_url(url)
        """Only what the URL says, with no defaults."""

    def request(
        self, address: str, authorization: str, body: dict[str, object] | None, method: str = "POST"
    ) -> Request:
        if self._endpoint:
            address = self._endpoint + urlsplit(address)._replace(scheme="", netloc="").geturl()
        service, options = self.service, self.given["qsd"]
        timeout = (
            service.socket_connect_timeout if "cto" in options else CONNECT_TIMEOUT,
            service.socket_read_timeout if "rto" in options else SEND_TIMEOUT,
        )
        return Request(address, body, method, authorization, service.verify_certificate, timeout)


def prefixed(prefix: str | None, key: str) -> str:
    """A fixed key in the URL would merge all alerts into one incident, so it is used as a prefix."""
    return f"{prefix[:200]}-{key}" if prefix else key
