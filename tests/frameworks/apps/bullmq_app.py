"""An application of BullMQ for Python. Its argument is a call as JSON."""

import asyncio
import json
import os
import sys

from bullmq import Job, Queue, Worker
from redis.asyncio import Redis

URL = os.environ["TEST_REDIS_URL"]
redis = Redis.from_url(URL)


async def send(job, token):
    tag = job.data["tag"]
    if await redis.exists("test:failing"):
        raise RuntimeError(f"boom {tag}")
    await redis.hincrby("test:ran", tag, 1)


async def work(queue):
    worker = Worker(queue.name, send, {"connection": URL, "autorun": False, "drainDelay": 300})
    await worker.run()


async def enqueue(queue, tags, delay):
    for tag in tags:
        await queue.add("send", {"tag": tag}, {"delay": delay * 1000})


async def counts(queue):
    own = await queue.getJobCounts("waiting", "delayed", "active", "failed", "completed")
    waiting = own["waiting"] + own.get("paused", 0)
    others = {"delayed": "delayed", "active": "active", "dead": "failed", "done": "completed"}
    return {"waiting": waiting} | {state: own[name] for state, name in others.items()}


async def failed(queue):
    return [
        await Job.fromId(queue, id.decode()) for id in await redis.zrange(f"bull:{queue.name}:failed", 0, -1)
    ]


async def retry(queue):
    for job in await failed(queue):
        await job.retry()


async def remove(queue):
    for job in await failed(queue):
        await job.remove()


async def pause(queue):
    await queue.pause()


async def resume(queue):
    await queue.resume()


async def main(call, queue, **arguments):
    calls = {each.__name__: each for each in (work, enqueue, counts, retry, remove, pause, resume)}
    print(json.dumps(await calls[call](Queue(queue, {"connection": URL}), **arguments)))


if __name__ == "__main__":
    asyncio.run(main(**json.loads(sys.argv[1])))
