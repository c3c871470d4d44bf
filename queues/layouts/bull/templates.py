"""The same writes as actions.py, for a batch of jobs with no lock, repetition, rate limit or unique id."""

from queues.layouts.base import Intent
from queues.layouts.bull.actions import after_undo, now_in_ms, waiting_channel
from queues.layouts.bull.pause import read_line, still_bull
from queues.layouts.bullmq.jobs import LIFO
from queues.layouts.bullmq.keys import key_of
from queues.layouts.shared.refusals import CHANGED
from queues.model.change import Guard
from queues.model.queue import State
from queues.model.template import Field, Template, WithId


def requeue(intent: Intent) -> Template | None:
    if intent.state is not State.DEAD:
        return None
    job, line = WithId(key_of(intent.queue, b"")), read_line(intent.client, intent.queue)
    return Template(
        job,
        (Field("timestamp"), Field("opts", without=LIFO)),
        (job._replace(after=b":lock"),),
        line.guards,
        writes=(
            ("HDEL", job, "finishedOn", "processedOn", "failedReason"),
            ("HSET", job, "retriedOn", now_in_ms(intent)),
            ("PUBLISH", waiting_channel(intent.queue), WithId()),
        ),
        push=("LPUSH", line.key),
    )


def delete(intent: Intent) -> Template | None:
    queue, job = intent.queue, WithId(key_of(intent.queue, b""))
    fields, guards = [Field("timestamp"), Field("deid", (None,))], [still_bull(queue)]
    if intent.state in (State.WAITING, State.DELAYED):
        fields.append(Field("opts", without=b'"repeat":{'))
        guards.append(Guard(("EXISTS", key_of(queue, b"limiter:index")), 0, CHANGED))
    if intent.state is State.WAITING:
        fields.append(Field("priority", (None, b"0")))
    return Template(
        job,
        tuple(fields),
        (job._replace(after=b":lock"),),
        tuple(guards),
        stash=(job, job._replace(after=b":logs")),
        restore=after_undo(intent),
    )
