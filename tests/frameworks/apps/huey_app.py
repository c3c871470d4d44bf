"""A Huey application: its producer, its counts and its consumer."""

import json
import os
import sys

import huey as library
from huey import serializer

order = json.loads(sys.argv[1])


class Reversed(serializer.Serializer):
    def _serialize(self, data):
        return super()._serialize(data)[::-1]

    def _deserialize(self, data):
        return super()._deserialize(data[::-1])


SERIALIZERS = {
    "pickle": serializer.Serializer,
    "protocol 2": lambda: serializer.Serializer(pickle_protocol=2),
    "gzip": lambda: serializer.Serializer(compression=True),
    "signed zlib": lambda: serializer.SignedSerializer("key", compression=True, use_zlib=True),
    "json": lambda: serializer.JSONSerializer(),
    "signed json": lambda: serializer.SignedJSONSerializer("key"),
    "its own": Reversed,
}
huey = getattr(library, os.environ["TEST_STORAGE"])(
    order["queue"], url=os.environ["TEST_REDIS_URL"], serializer=SERIALIZERS[os.environ["TEST_SERIALIZER"]]()
)
r = huey.storage.conn


@huey.task()
def record(tag, *more, **keywords):
    if r.exists("test:failing"):
        raise RuntimeError(f"boom {tag}")
    r.hincrby("test:ran", tag, 1)
    r.rpush("qdeck:test:order", tag)
    return keywords.get("answer")


if order["call"] == "enqueue":
    keywords = order.get("keywords", {}) | ({"rows": list(range(order["rows"]))} if "rows" in order else {})
    for tag in order["tags"]:
        task = record.s(tag, **keywords, **order.get("options", {}))
        if order["delay"]:
            task.eta = library.utils.normalize_time(delay=order["delay"])
        if order.get("then"):
            task = task.then(record, "next")
        huey.enqueue(library.chord([task], record.s("end")) if order.get("chord") else task)
elif order["call"] == "counts":
    stored = (huey.serializer.deserialize(value) for value in huey.all_results().values())
    dead = sum(isinstance(each, library.utils.Error) for each in stored)
    print(json.dumps({"waiting": huey.pending_count(), "delayed": huey.scheduled_count(), "dead": dead}))
else:
    huey.create_consumer(workers=1, periodic=False).run()
