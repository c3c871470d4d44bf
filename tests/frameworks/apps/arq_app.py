"""An arq application: its producer, its counts and its worker."""

import asyncio
import json
import os
import pickle
import sys
from collections import Counter

import msgpack
from arq.connections import RedisSettings, create_pool
from arq.jobs import Job
from arq.worker import Worker

order = json.loads(sys.argv[1])
queue = order["queue"]
settings = RedisSettings("127.0.0.1", int(os.environ["TEST_REDIS_PORT"]))
dump, load = {
    "pickle": (pickle.dumps, pickle.loads),
    "json": (lambda job: json.dumps(job).encode(), json.loads),
    "msgpack": (msgpack.packb, msgpack.unpackb),
    "its own": (lambda job: pickle.dumps(job)[::-1], lambda data: pickle.loads(data[::-1])),
}[os.environ["TEST_SERIALIZER"]]
formats = {"job_serializer": dump, "job_deserializer": load}


async def record(context, tag, **keywords):
    r = context["redis"]
    while await r.sismember("test:holding", tag):
        await asyncio.sleep(0.02)
    if await r.exists("test:failing"):
        raise RuntimeError(f"boom {tag}")
    await r.hincrby("test:ran", tag, 1)
    await r.rpush("qdeck:test:order", tag)


async def main():
    pool = await create_pool(settings, default_queue_name=queue, **formats)
    if order["call"] == "enqueue":
        keywords = order.get("keywords", {}) | (
            {"rows": list(range(order["rows"]))} if "rows" in order else {}
        )
        for tag in order["tags"]:
            await pool.enqueue_job("record", tag, _defer_by=order["delay"] or None, **keywords)
            # Jobs of the same millisecond would stand in the order of their random ids.
            await asyncio.sleep(0.0011)
    elif order["call"] == "counts":
        jobs = [Job(id.decode(), pool, queue, load) for id in await pool.zrange(queue, 0, -1)]
        statuses = Counter([(await job.status()).value for job in jobs])
        names = {"waiting": "queued", "delayed": "deferred", "active": "in_progress"}
        dead = sum(not each.success and each.queue_name == queue for each in await pool.all_job_results())
        print(json.dumps({state: statuses[name] for state, name in names.items()} | {"dead": dead}))
    else:
        jobs = int(os.environ.get("TEST_JOBS", 1))
        await Worker(
            [record], queue_name=queue, redis_pool=pool, poll_delay=0.02, max_jobs=jobs, **formats
        ).main()


asyncio.run(main())
