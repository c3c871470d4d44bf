"""New jobs of Sidekiq."""

import json
import secrets

from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts.new_jobs import AddsJobs, NewJob
from queues.layouts.shared.documents import field_text, fields_of, parsed, rewritten
from queues.layouts.shared.enqueue import push
from queues.model.change import Change
from queues.model.keys import key_text
from queues.model.message import Entry
from queues.model.queue import Bin, Queue, State

_REPEATABLE = {"retry", "retry_for", "retry_queue", "backtrace", "dead", "tags", "wrapped", "display_class"}
"""The other fields tell of earlier attempts, or tie a job to a batch or a uniqueness lock."""


class AddsSidekiqJobs(AddsJobs):
    empty_data = "[]"
    new_job_note = "The class's sidekiq_options and the application's client middleware do not apply."

    def new_job_id(self) -> str:
        return secrets.token_hex(12)

    def copy_of(self, client: Client, queue: Queue, bin: Bin, entry: Entry) -> NewJob:
        job = fields_of(parsed(entry.value))
        if not (isinstance(job.get("class"), str) and isinstance(job.get("args"), list)):
            raise Conflict("That job cannot be run again: it has no class, or no list of arguments.")
        return NewJob(job["class"], field_text(entry.value, "args") or b"[]", job)

    def add_job(self, client: Client, queue: Queue, job: NewJob, front: bool) -> Change:
        """Version 8 writes milliseconds, and also reads the seconds of earlier versions."""
        now, kept = (
            client.clock.now(),
            {name: value for name, value in job.options.items() if name in _REPEATABLE},
        )
        own = {
            "class": job.name,
            "queue": key_text(queue.stem),
            "jid": job.id,
            "created_at": now,
            "enqueued_at": now,
        }
        value = rewritten(json.dumps({"retry": True, **kept, **own}).encode(), {"args": job.data})
        enqueue = push(queue.bins[State.WAITING][0], value, front=front)
        return Change((enqueue, ("SADD", queue.prefix + b"queues", queue.stem)))
