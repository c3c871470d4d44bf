"""Finding queues among a server's keys, in steps so small that Redis never notices."""

import time
from collections.abc import Iterator

from queues.broker.link import Link
from queues.catalog import Catalog
from queues.layouts import LAYOUTS
from queues.model import Finding


def discover(catalog: Catalog, link: Link) -> Iterator[bool]:
    """One pass over the keys. Yields after each step whether the list of queues has grown."""
    if not catalog.settings.discover:
        return
    found: list[Finding] = []
    saved_at = time.monotonic()
    for layout in LAYOUTS.values():
        for step in layout.discover(link, catalog.settings):
            found += step
            # Each save makes every worker rebuild its list of queues, so saves are spaced out.
            if time.monotonic() - saved_at < 2 and len(found) < 20_000:
                yield False
                continue
            yield catalog.learn(link, found)
            found, saved_at = [], time.monotonic()
    grown = catalog.learn(link, found)
    catalog.forget_unseen(link)
    yield grown
