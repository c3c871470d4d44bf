"""A worker of a reliable list or a stream. Its arguments are the kind and its own name."""

import os
import sys
import time

from redis import Redis

kind, name = sys.argv[1:]
r = Redis.from_url(os.environ["TEST_REDIS_URL"])


def run(tag):
    if r.exists("test:slow"):
        r.hset("test:pids", tag, os.getpid())
    while r.exists("test:slow"):
        time.sleep(0.02)
    r.hincrby("test:ran", tag, 1)


while kind == "list":
    if tag := r.blmove("mail", f"mail:processing:{name}", 1, "RIGHT", "LEFT"):
        run(tag)
        r.lrem(f"mail:processing:{name}", 1, tag)
while kind == "stream":
    for _, [(id, fields)] in r.xreadgroup("workers", name, {"mail": ">"}, 1, 1000):
        run(fields[b"tag"])
        r.xack("mail", "workers", id)
