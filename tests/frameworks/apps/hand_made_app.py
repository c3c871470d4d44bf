"""A worker of a reliable list or a stream. Its arguments are the kind and its own name."""

import os
import sys
import time

from redis import Redis

kind, name = sys.argv[1:]
r = Redis.from_url(os.environ["TEST_REDIS_URL"])


def succeeds(tag):
    if r.exists("test:slow"):
        r.hset("test:pids", tag, os.getpid())
    while r.exists("test:slow"):
        time.sleep(0.02)
    if r.exists("test:tries"):
        r.hincrby("test:tries", tag, 1)
    if r.exists("test:failing") or r.sismember("test:poison", tag):
        return False
    r.hincrby("test:ran", tag, 1)
    return True


while kind == "list":
    if tag := r.blmove("mail", f"mail:processing:{name}", 1, "RIGHT", "LEFT"):
        if not succeeds(tag):
            r.lpush("mail:dead", tag)
        r.lrem(f"mail:processing:{name}", 1, tag)
while kind == "stream":
    for _, [(id, fields)] in r.xreadgroup("workers", name, {"mail": ">"}, 1, 1000):
        if not succeeds(fields[b"tag"]):
            r.xadd("mail:dead", fields | {b"error": b"boom " + fields[b"tag"]})
        r.xack("mail", "workers", id)
