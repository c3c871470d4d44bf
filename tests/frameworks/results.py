"""Further tests for frameworks that pickle their jobs, and keep only the result of one that failed."""

import json
import time

import pytest

from queues.errors import Conflict
from queues.messages import render
from queues.model.queue import State
from tests.frameworks.suite import TAGS, EveryFramework, count, snapshot, stats
from tests.support.operations import act, messages
from tests.support.processes import eventually
from tests.support.watching import Watching

SECRET = "hunter2-Xk91"


def fail(driver, deck, tags, queue="mail", **more):
    driver.r.set("test:failing", 1)
    driver.enqueue(queue, tags, **more)
    with driver.worker(queue):
        eventually(lambda: count(deck, queue, State.DEAD) == len(tags), 60)
    driver.r.delete("test:failing")


class WithFailedResults(EveryFramework):
    def test_failures_are_counted_and_grouped_and_cannot_be_requeued(self, driver, deck, r):
        fail(driver, deck, ["o1"], "other")
        fail(driver, deck, TAGS)
        assert driver.counts("mail")["dead"] == 3
        assert sorted(each.error for each in messages(deck)) == [f"RuntimeError: boom {tag}" for tag in TAGS]
        causes = deck.causes(deck.catalog.find("mail"), State.DEAD, None).largest_first
        assert sum(cause.count for cause in causes) == 3
        before = snapshot(r)
        for action in ("requeue", "delete"):
            with pytest.raises(Conflict, match="enqueue it from the application"):
                act(deck, action, state="dead", all=True)
        assert snapshot(r) == before

    def test_a_new_failure_is_noticed(self, driver, deck, r):
        fail(driver, deck, ["t1"])
        mail = Watching(deck)
        assert mail.look().deaths.new == 0
        r.set("test:failing", 1)
        driver.enqueue("mail", ["t2"])
        with driver.worker("mail"):
            eventually(lambda: count(deck, "mail", State.DEAD) == 2, 60)
        assert (mail.run(7).deaths.new, mail.firing) == (1, ["new-dead"])

    def test_a_secret_is_in_no_view_and_no_search_finds_it(self, driver, deck):
        driver.enqueue("mail", [SECRET], keywords={"user": "ann", "login": {"password": SECRET}})
        stats(deck, "mail")
        (job,) = messages(deck, state="waiting", match="kwargs.user=ann")
        assert job.kind.endswith("record")
        assert json.loads(job.body)["args"] == [SECRET]
        _, content = deck.content(job.ref, None)
        assert SECRET not in job.preview + repr(
            [render.show(content, form) for form in ("json", "text", "hex")]
        )
        assert "hex" not in render.show(content).forms
        assert not messages(deck, state="waiting", match=SECRET[:7])


class InASortedSet(WithFailedResults):
    def test_what_its_producer_adds_and_its_worker_takes_is_counted(self, driver, deck):
        """A sorted set gives only lower bounds, and its times are those of the real clock."""
        driver.enqueue("mail", ["first"])
        mail = Watching(deck)
        mail.discover()
        mail.look()
        driver.enqueue("mail", TAGS)
        mail.now = time.time()
        mail.look()
        assert mail.counted == (3, 0)
        with driver.worker("mail"):
            eventually(lambda: not driver.r.exists(deck.catalog.find("mail").keys[0]), 60)
        mail.run(1)
        assert mail.counted == (3, 4)
