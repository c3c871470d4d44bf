"""The same writes as actions.py, for a batch of jobs that need none in the keys of other jobs."""

from queues.layouts.base import Intent
from queues.layouts.bullmq.dependencies import CHILDREN, UNFINISHED
from queues.layouts.bullmq.jobs import LIFO
from queues.layouts.bullmq.keys import key_of, wake
from queues.layouts.bullmq.meta import VERSIONS, read_meta
from queues.model.queue import State
from queues.model.template import Field, Template, WithId

_ORDINARY = (Field("timestamp"), Field("rjk", (None,)))
_NO_FAILURE_OPTION = Field("parent", (None,), without=b'of"')
"""Only a child with fpof, cpof, idof or rdof leaves its parent's dependencies when it fails."""


def requeue(intent: Intent) -> Template | None:
    queue, meta = intent.queue, read_meta(intent.client, intent.queue)
    if intent.state is not State.DEAD or meta.version not in VERSIONS:
        return None
    job = WithId(key_of(queue, b""))
    unranked = (Field("priority", (None, b"0")),) if meta.version == "6" else ()
    return Template(
        job,
        (*_ORDINARY, *unranked, _NO_FAILURE_OPTION, Field("opts", without=LIFO)),
        _extras(job, UNFINISHED),
        meta.guards,
        writes=(
            ("HDEL", job, "finishedOn", "processedOn", "failedReason"),
            (*meta.event, "waiting", "jobId", WithId(), "prev", "failed"),
        ),
        push=("LPUSH", meta.line),
        once=() if meta.paused else (wake(queue),),
    )


def delete(intent: Intent) -> Template | None:
    queue, meta = intent.queue, read_meta(intent.client, intent.queue)
    if intent.source.blocked or meta.version not in VERSIONS:
        return None
    job = WithId(key_of(queue, b""))
    return Template(
        job,
        (*_ORDINARY, Field("parentKey", (None,)), Field("deid", (None,))),
        _extras(job, CHILDREN),
        writes=((*meta.event, "removed", "jobId", WithId(), "prev", intent.source.key.rpartition(b":")[2]),),
        stash=(job, job._replace(after=b":logs")),
        restore=(wake(queue),) if intent.state in (State.WAITING, State.DELAYED) else (),
    )


def _extras(job: WithId, children: tuple[bytes, ...]) -> tuple[WithId, ...]:
    return tuple(job._replace(after=ending) for ending in (b":lock", *children))
