"""Queues of every kind, with the names and errors that strain a layout."""

import json
import time

from tests.support.operations import MAIL

LONG = "billing.eu-west-1." + "invoice_reconciliation_" * 6
MARKUP = "<img src=x onerror=alert(1)>"
CONFIG = f"""{MAIL}
[[queue]]
name = "{LONG}"
pop = "right"
dead = "{LONG}:dead"

[[alert]]
queue = "{LONG}"
dead_above = 1
"""


def fill(r):
    trace = 'Traceback (most recent call last):\n  File "send.py", line 3, in send\nTimeoutError: smtp'
    r.lpush("mail", *(json.dumps({"id": at, "to": "kim@example.com"}) for at in range(3)))
    r.lpush("mail:dead", *(json.dumps({"id": at, "error": trace, "password": "x"}) for at in range(3)))
    r.zadd("mail:delayed", {"overdue": time.time() - 60, "later": time.time() + 600})
    r.lpush(
        f"{LONG}:dead", json.dumps({"error": "Refused_" * 60}), json.dumps({"error": MARKUP}), b"\xff\x00"
    )
    r.lpush(MARKUP, "a")
    fill_stream(r)


def fill_stream(r):
    """The group's lag is unknown: an unread entry has been deleted, and too many are left to count."""
    adding = r.pipeline()
    for at in range(1100):
        adding.xadd("events", {"n": at})
    ids = adding.execute()
    r.xgroup_create("events", "readers", "0")
    r.xreadgroup("readers", "crashed", {"events": ">"}, 2)
    r.xdel("events", ids[4])
