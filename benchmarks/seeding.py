"""Made-up messages, each distinct and all of one size, and jobs written by RQ's own code."""

from collections.abc import Sequence

import redis
from rq import Queue
from rq.job import JobStatus
from rq.results import Result
from rq.utils import now

SIZE = 200
TRACEBACK = (
    "Traceback (most recent call last):\n"
    + '  File "/srv/shop/mail.py", line 41, in send\n    client.deliver(message)\n' * 6
    + "TimeoutError: smtp timeout after {} ms\n"
)


def body(number: int) -> bytes:
    start = b'{"id":%d,"task":"send_mail","error":"smtp timeout","text":"' % number
    return start.ljust(SIZE - 2, b"x") + b'"}'


def push(client: redis.Redis, key: str, numbers: range) -> None:
    """Pushes on the left, as the producers of a queue with pop = "right" do."""
    for at in range(0, len(numbers), 5000):
        client.lpush(key, *map(body, numbers[at : at + 5000]))


def enqueue_rq_jobs(client: redis.Redis, count: int, queues: Sequence[str]) -> None:
    for name in queues:
        queue = Queue(name, connection=client)
        for first in range(0, count, 1000):
            numbers = range(first, min(first + 1000, count))
            queue.enqueue_many([Queue.prepare_data("mail.send", (f"user{n}@example.com",)) for n in numbers])


def fail_rq_jobs(client: redis.Redis, count: int) -> None:
    """With the calls that a worker makes for a failure, since running each job would take many minutes."""
    queue = Queue("mail", connection=client)
    registry, pipeline = queue.failed_job_registry, client.pipeline(transaction=False)
    client.sadd(queue.redis_queues_keys, queue.key)
    for number in range(count):
        job = queue.create_job("mail.send", args=(f"user{number}@example.com",), status=JobStatus.FAILED)
        job.enqueued_at = job.started_at = job.ended_at = now()
        traceback = TRACEBACK.format(30_000 + number % 100)
        registry.add(job, exc_string=traceback, pipeline=pipeline)
        Result.create_failure(job, None, exc_string=traceback, worker_name="worker", pipeline=pipeline)
        if number % 500 == 0:
            pipeline.execute()
    pipeline.execute()
