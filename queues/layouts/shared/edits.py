"""Editing a job's data, where that is a field of its hash, or the `args` of its JSON."""

from dataclasses import replace

from queues.broker.client import Client
from queues.errors import Conflict, Invalid
from queues.layouts.base import Intent
from queues.layouts.capabilities import EditsJobs
from queues.layouts.shared.documents import field_text, fields_of, parsed, rewritten
from queues.layouts.shared.framework import Framework
from queues.layouts.shared.refusals import MISSING
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Bin, Queue, State


def keeps_its_place(intent: Intent) -> bool:
    return intent.state is State.WAITING and not intent.front


def data_in_hash(client: Client, key: bytes) -> bytes:
    data: bytes | None = client.call("HGET", key, "data")
    if data is None:
        raise Conflict(f"That job cannot be edited: {MISSING}.")
    return data


def edit_in_hash(intent: Intent, requeue: Change, key: bytes, data: bytes) -> Change:
    """`requeue` is what the job would get without the edit. Its guards and its refusal hold either way."""
    write = ("HSET", key, "data", data)
    if keeps_its_place(intent):
        return replace(requeue, writes=(write,), stays=True)
    return replace(requeue, writes=(write, *requeue.writes))


class EditsArguments(Framework, EditsJobs):
    """Each element is a whole job, as a JSON object with `args`."""

    def data(self, client: Client, queue: Queue, bin: Bin, entry: Entry) -> bytes:
        if not isinstance(fields_of(parsed(entry.value)).get("args"), list):
            raise Conflict("That job cannot be edited: it has no list of arguments.")
        return field_text(entry.value, "args") or b"[]"

    def check_data(self, data: object) -> None:
        if not isinstance(data, list):
            raise Invalid("A job's arguments are a JSON array, as in [1, 2].")

    def edit(self, intent: Intent, entry: Entry, data: bytes) -> Change:
        job = rewritten(entry.value, {"args": data})
        if keeps_its_place(intent):
            return Change(replacement=job, stays=True)
        return self.requeue(intent, [entry._replace(value=job)])[0]
