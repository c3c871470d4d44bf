"""A store and a Redis as a released qdeck left them."""

import json
import sqlite3
from contextlib import closing


def load_released(folder, tmp_path, r):
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(tmp_path / "data/qdeck.sqlite")) as connection:
        connection.executescript(
            (folder / "store.sql").read_text() + "UPDATE operations SET owned_until = 0;"
        )
    for each in map(json.loads, (folder / "redis.jsonl").read_text().splitlines()):
        key, value = each["key"], each["value"]
        if each["type"] == "list":
            r.rpush(key, *(text.encode("latin-1") for text in value))
        else:
            r.zadd(key, value) if each["type"] == "zset" else r.set(key, value)
        if each["ttl"] > 0:
            r.expire(key, each["ttl"])
