import os

import pytest
import rq

from queues.monitor.memory import memory_by_queue


def memory(deck):
    deck.monitor.look_now()
    client = deck.catalog.clients["default"]
    queue_stats = deck.monitor.look_now().queue_stats
    return {
        queue.name: size for queue, size in memory_by_queue(client, deck.catalog.queues(client), queue_stats)
    }


def held(r):
    return sum(r.memory_usage(key, samples=0) for key in r.scan_iter())


def test_a_queues_memory_includes_the_data_of_its_jobs(r, open_deck):
    for _ in range(200):
        rq.Queue("mail", connection=r).enqueue("builtins.len", os.urandom(100_000))
    assert memory(open_deck(""))["mail"] == pytest.approx(held(r), rel=0.2)


def test_a_stream_counts_once(r, open_deck):
    for _ in range(3000):
        r.xadd("events", {"body": os.urandom(1000)})
    r.xgroup_create("events", "workers", 0)
    r.xreadgroup("workers", "one", {"events": ">"}, 10)
    assert memory(open_deck(""))["events"] == pytest.approx(held(r), rel=0.2)


def test_a_run_of_large_messages_counts_wherever_it_stands(r, open_deck):
    for size in [1] * 250 + [100_000] * 100:
        rq.Queue("mail", connection=r).enqueue("builtins.len", os.urandom(size))
    jobs = held(r)
    r.rpush("mixed", *(os.urandom(size) for size in [100_000] * 200 + [200] * 20_000))
    assert memory(open_deck("")) == pytest.approx({"mail": jobs, "mixed": held(r) - jobs}, rel=0.2)


def test_a_finished_job_counts_with_its_result(r, open_deck):
    queue = rq.Queue("mail", connection=r, is_async=False)
    for _ in range(20):
        queue.enqueue("secrets.token_bytes", 200_000)
    assert memory(open_deck(""))["mail"] == pytest.approx(held(r), rel=0.2)
