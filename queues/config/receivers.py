"""Notification URLs: which kinds there are, and whether one can be sent to."""

import logging
import re
from typing import Annotated
from urllib.parse import parse_qs, urlsplit

from pydantic import AfterValidator

from queues.config.values import Expanded

WEBHOOK_PREFIX = "alertmanager+"
"""Before http:// or https://, which alone are Apprise's."""
PAGERDUTY = "pagerduty"
OPSGENIE_SCHEMES = ("opsgenie", "jira")
_BETWEEN_URLS = re.compile(r"[,\s]+(?=[a-z0-9+]+://)", re.IGNORECASE)

# Apprise's log can quote a URL. Failures are shown on the Alerts page instead.
logging.getLogger("apprise").propagate = False


def scheme_of(url: str) -> str:
    return url.partition(":")[0].lower()


def keeps_incidents(url: str) -> bool:
    """Whether it follows each alert by its key. The others take text."""
    return url.startswith(WEBHOOK_PREFIX) or scheme_of(url) in (PAGERDUTY, *OPSGENIE_SCHEMES)


def each_url(text: str) -> list[str]:
    """Apprise takes several URLs in one string, with commas or spaces between them.

    Its own `parse_urls` would cut WEBHOOK_PREFIX off.
    """
    return [url for url in _BETWEEN_URLS.split(text) if url] or [text]


def endpoint_of(url: str) -> str | None:
    """What stands in for a paging service's own address."""
    # urlsplit would take an Opsgenie #team for the start of a fragment.
    options = parse_qs(url.partition("?")[2], keep_blank_values=True)
    return next(
        (values[-1].rstrip("/") for name, values in options.items() if name.lower() == "endpoint"), None
    )


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _check_webhook(url: str) -> str:
    if len(each_url(url.strip())) > 1:
        raise ValueError("holds several URLs; give each as an item of its own")
    if not _is_http(url.strip()):
        raise ValueError("should be an http:// or https:// URL with a host")
    return url.strip()


def _check_urls(text: str) -> str:
    for url in each_url(text.strip()):
        _check_url(url)
    return text.strip()


def _check_url(url: str) -> None:
    if url.startswith(WEBHOOK_PREFIX):
        _check_webhook(url.removeprefix(WEBHOOK_PREFIX))
        return
    # Loading Apprise's services is slow, so it waits until there is a URL.
    from apprise import Apprise

    if not Apprise.instantiate(url):
        raise ValueError("is not a URL that Apprise can send to; check its scheme, host and token")
    if keeps_incidents(url) and (endpoint := endpoint_of(url)) is not None and not _is_http(endpoint):
        raise ValueError("its endpoint should be an http:// or https:// URL with a host")


NotifyUrl = Annotated[Expanded, AfterValidator(_check_urls)]
WebhookUrl = Annotated[Expanded, AfterValidator(_check_webhook)]
