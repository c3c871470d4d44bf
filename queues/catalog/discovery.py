"""Finding queues among a server's keys, in steps so small that Redis never notices."""

import time
from collections.abc import Iterator

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Problem
from queues.layouts import FRAMEWORKS
from queues.layouts.shared import shapes
from queues.loops import log_failure
from queues.model.keys import OWN_PREFIX
from queues.model.queue import Finding, Kind


def discover(catalog: Catalog, client: Client) -> Iterator[bool]:
    """One pass over the keys. Yields after each step whether the list of queues has grown."""
    if not catalog.settings.discover:
        return
    # Frameworks come first, so that their keys are never taken for hand-made queues.
    for kind in (None, Kind.LIST, Kind.ZSET, Kind.STREAM):
        found: list[Finding] = []
        saved_at = time.monotonic()
        for keys in client.scan(*(("TYPE", kind.value) if kind else ())):
            found += (
                _recognise(catalog, client, keys, None)
                if kind is None
                else _sort_out(catalog, client, keys, kind)
            )
            # Each save makes every worker rebuild its list of queues, so saves are spaced out.
            if time.monotonic() - saved_at < 2 and len(found) < 20_000:
                yield False
                continue
            yield catalog.learn(client, found)
            found, saved_at = [], time.monotonic()
        if kind is None:
            for layout in FRAMEWORKS:
                layout.scan_finished(client)
        yield catalog.learn(client, found)
    catalog.forget_unseen(client)


def _recognise(catalog: Catalog, client: Client, keys: list[bytes], kind: Kind | None) -> list[Finding]:
    found: list[Finding] = []
    for layout in FRAMEWORKS if keys else ():
        try:
            found += layout.recognise(client, catalog.settings, keys, kind)
        except Problem:
            raise
        except Exception as error:
            log_failure(f"discovering {layout.name} queues", error)
    return found


def _sort_out(catalog: Catalog, client: Client, keys: list[bytes], kind: Kind) -> list[Finding]:
    # The empty key is legal, but no request could name it.
    keys = [
        key for key in keys if key and not key.startswith(OWN_PREFIX) and shapes.wanted(key, catalog.settings)
    ]
    if not keys:
        return []
    keys = catalog.unowned(client, keys)
    if catalog.learn(client, _recognise(catalog, client, catalog.unknown(client, keys), kind)):
        keys = catalog.unowned(client, keys)
    return shapes.shapes_of(client, keys, kind)
