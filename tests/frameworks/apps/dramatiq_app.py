"""A Dramatiq application: its producer, its counts and its worker."""

import json
import os
import sys
import threading
import time

import dramatiq
from dramatiq.brokers.redis import RedisBroker

order = json.loads(sys.argv[1])
queue = order["queue"]
broker = RedisBroker(url=os.environ["TEST_REDIS_URL"], namespace=os.environ["TEST_NAMESPACE"])
dramatiq.set_broker(broker)
r = broker.client
if order.get("pickled"):
    dramatiq.set_encoder(dramatiq.PickleEncoder())


# Dramatiq saves a traceback only when it retries, so the job gets one retry.
@dramatiq.actor(queue_name=queue, max_retries=1, min_backoff=1, max_backoff=2)
def record(tag, extra=None):
    r.hincrby("test:tried", tag, 1)
    while r.exists("test:holding"):
        time.sleep(0.05)
    if r.exists("test:failing"):
        raise RuntimeError(f"boom {tag}")
    r.hset("test:extra", tag, repr(extra))
    r.hincrby("test:ran", tag, 1)


if order["call"] == "enqueue":
    extra = "x" * order["padding"] if "padding" in order else order.get("extra")
    for tag in order["tags"]:
        record.send_with_options(
            args=(tag, extra), delay=order["delay"] * 1000 or None, **order.get("options", {})
        )
elif order["call"] == "counts":
    # The broker's one count is of all unfinished jobs.
    main = f"{broker.namespace}:{queue}"
    waiting, delayed = r.llen(main), r.hlen(f"{main}.DQ.msgs")
    active = broker.do_qsize(queue) - waiting - delayed
    print(
        json.dumps({"waiting": waiting, "delayed": delayed, "active": active, "dead": r.zcard(f"{main}.XQ")})
    )
else:
    dramatiq.Worker(broker, worker_threads=1, worker_timeout=50).start()
    threading.Event().wait()
