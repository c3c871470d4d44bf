"""What else a shop keeps in lists and sorted sets, and the traffic on it."""

import time
import uuid
from random import Random

import redis

LIMITERS, FEEDS, BOARDS, CHORDS = 45_000, 13_000, 990, 1000
CAP = 20
STARTS = (b"limit:", b"feed:", b"scores:", b"users:", b"devices:", b"horizon:", b"celery-taskset-meta-")
_HORIZON = ("recent_jobs", "pending_jobs", "completed_jobs", "failed_jobs", "recent_failed_jobs", "masters")


def seed(client: redis.Redis, random: Random) -> None:
    now, pipeline = time.time(), client.pipeline(transaction=False)
    for number in range(LIMITERS):
        _limit(pipeline, f"limit:api:{number}", 3600)
    for number in range(FEEDS):
        length = CAP if number % 3 else random.randint(1, CAP)
        pipeline.lpush(f"feed:user:{number}", *(f'{{"post":{at}}}' for at in range(length)))
    for number in range(BOARDS):
        pipeline.zadd(f"scores:game:{number}", {f"player{at}": random.randrange(5000) for at in range(20)})
    for _ in range(CHORDS):
        key = f"celery-taskset-meta-{uuid.UUID(int=random.getrandbits(128))}.j"
        pipeline.zadd(key, {'[1, "a", "SUCCESS", 3]': 0}).expire(key, 86400)
    for key in ("users:last_seen", "devices:last_seen"):
        pipeline.zadd(key, {at: now - random.uniform(0, 10**6) for at in range(12_000)})
    for name in _HORIZON:
        pipeline.zadd(f"horizon:{name}", {str(uuid.UUID(int=at)): at - now for at in range(50)})
    pipeline.sadd("horizon:measured_queues", "queue:default").set("horizon:job_id", 50)
    pipeline.execute()


def stir(client: redis.Redis, random: Random) -> None:
    """A tenth of a second's traffic. A few users are far busier than the rest."""
    pipeline, now = client.pipeline(), time.time()
    for _ in range(2):
        _limit(pipeline, f"limit:api:{random.randrange(LIMITERS)}", 3600)
        _limit(pipeline, f"limit:ip:10.{random.randrange(256)}.{random.randrange(256)}.7", 60)
    for _ in range(4):
        feed = f"feed:user:{int(FEEDS * random.random() ** 3)}"
        pipeline.lpush(feed, f'{{"post":{random.getrandbits(40)}}}').ltrim(feed, 0, CAP - 1)
    pipeline.zincrby(f"scores:game:{random.randrange(BOARDS)}", 10, f"player{random.randrange(25)}")
    pipeline.zadd("users:last_seen", {random.randrange(13_000): now})
    pipeline.zadd("devices:last_seen", {random.randrange(13_000): now})
    pipeline.zremrangebyscore("devices:last_seen", 0, now - 10**6)
    pipeline.zadd("horizon:recent_jobs", {str(uuid.uuid4()): -now})
    pipeline.execute()


def _limit(pipeline: redis.client.Pipeline, key: str, seconds: int) -> None:
    now = time.time()
    pipeline.zremrangebyscore(key, 0, now - seconds).zadd(key, {repr(now): now}).expire(key, seconds)
