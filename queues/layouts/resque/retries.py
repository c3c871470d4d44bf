"""Failures that the plugin resque-retry has retried, or may have.

With Resque's default failure backend, each attempt leaves a record like that of a final failure. The plugin
keeps a key for the job until it succeeds or is given up. After that, nothing tells its attempts from others.
node-resque's own retry plugin, and Active Job's, record only a final failure.
"""

import json
import re
from collections.abc import Sequence
from hashlib import sha1
from typing import Any

from queues.broker.client import Client
from queues.layouts.resque.jobs import active_job, is_job, object_of
from queues.layouts.shared.documents import fields_of
from queues.layouts.shared.doubts import may_be_running
from queues.messages.fields import moment

BEING_RETRIED = "resque-retry is still retrying that job"
MAY_BE_RETRIED = (
    "resque-retry may have run it again already, and Resque does not record that; "
    "set `resque_retry = false` if only final failures are recorded"
)

_RUBYS_TIME = re.compile(r"\d{4}/\d\d/\d\d ")
_WORKER_LOST = ("Resque::PruneDeadWorkerDirtyExit", "Worker Timeout (killed manually)")
_ARROWS = ("=>", " => ")
"""Between a hash's key and its value, before Ruby 3.4 and from then on."""


def being_retried(client: Client, prefix: bytes, records: Sequence[bytes]) -> set[int]:
    """Returns the places of the records whose job the plugin has yet to finish with."""
    keys = [(at, prefix + key) for at, record in enumerate(records) for key in _retry_keys(object_of(record))]
    # Usually there is none, which one command shows.
    if not keys or client.each([("EXISTS", *(key for _, key in keys))]) == [0]:
        return set()
    found = client.each([("EXISTS", key) for _, key in keys])
    return {at for (at, _), exists in zip(keys, found, strict=True) if exists == 1}


def doubt(record: bytes, with_plugin: bool, now: float) -> str | None:
    failure = object_of(record)
    if with_plugin and _is_of_a_ruby_class(failure):
        return MAY_BE_RETRIED
    if failure.get("exception") in _WORKER_LOST:
        return may_be_running(moment(failure.get("failed_at"), assume_utc=True), None, now)
    return None


def _is_of_a_ruby_class(failure: dict[str, Any]) -> bool:
    """Whether Ruby ran the job without Active Job. Only such a job can use the plugin."""
    job = fields_of(failure.get("payload"))
    return bool(_RUBYS_TIME.match(str(failure.get("failed_at")))) and is_job(job) and not active_job(job)


def _retry_keys(failure: dict[str, Any]) -> set[bytes]:
    """The plugin names its key by the class, and a digest of the arguments as Ruby joins them."""
    if not _is_of_a_ruby_class(failure):
        return set()
    job, keys = failure["payload"], set()
    for arrow in _ARROWS:
        try:
            arguments = _joined(job["args"], arrow).encode(errors="replace")
        except RecursionError:
            break
        digest = [sha1(arguments, usedforsecurity=False).hexdigest()] if arguments else []
        keys.add(
            re.sub(r"\s", "", ":".join(["resque-retry", job["class"], *digest])).encode(errors="replace")
        )
    return keys


def _joined(value: Any, arrow: str) -> str:
    """Does what Ruby's `join("-")` does."""
    if isinstance(value, list):
        return "-".join(_joined(each, arrow) for each in value)
    if value is None or isinstance(value, str):
        return value or ""
    return _inspected(value, arrow)


def _inspected(value: Any, arrow: str) -> str:
    """Does what Ruby's `inspect` does, for the usual values."""
    if isinstance(value, dict):
        pairs = (_inspected(name, arrow) + arrow + _inspected(each, arrow) for name, each in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_inspected(each, arrow) for each in value) + "]"
    return "nil" if value is None else json.dumps(value, ensure_ascii=False)
