"""Keys under the prefix of a library or a framework, which no layout knows."""

import time

import pytest

from queues.errors import Conflict
from queues.layouts import LAYOUTS
from queues.model.other_keys import KeyClass
from queues.model.queue import KeyUse
from tests.support.keys import Passes, past_times
from tests.support.operations import act
from tests.support.watching import Watching

FOUND = {
    "rq:scheduler:scheduled_jobs": ("rq", b"rq", b"mail"),
    "bull:mail:plugin:schedule": ("bullmq", b"bull:", b"mail"),
    "asynq:{mail}:plugin:schedule": ("asynq", b"asynq:", b"mail"),
    "resque:plugin:schedule": ("resque", b"resque:", b"mail"),
    "dramatiq:plugin:schedule": ("dramatiq", b"dramatiq:", b"mail"),
    "arq:plugin:schedule": ("arq", b"", b"arq:queue"),
    "huey.plugin.schedule": ("huey", b"", b"mail"),
    "queue:mail:plugin:schedule": ("sidekiq", b"", b"mail"),
    "mail:plugin:schedule": ("celery", b"", b"mail"),
    "queues:mail:plugin:schedule": ("laravel", b"", b"mail"),
    "laravel_horizon:plugin:schedule": ("laravel", b"", b"mail"),
}


def with_a_queue(deck, layout, prefix, stem):
    deck.catalog.learn(deck.catalog.clients["default"], [LAYOUTS[layout].discovered_key(prefix, stem)])
    return deck


@pytest.mark.parametrize("key", FOUND)
def test_late_jobs_under_a_frameworks_prefix_are_overdue_and_read_only(r, open_deck, key):
    r.zadd(key, {f"job{at}": time.time() - 3600 + at for at in range(25)})
    late = Watching(with_a_queue(open_deck("", poll="10s"), *FOUND[key]), key)
    late.discover()
    assert (late.run(10).overdue, "overdue" in late.firing) == (25, True)
    with pytest.raises(Conflict, match="other keys"):
        act(late.deck, "requeue", key, state="delayed", all=True)


@pytest.mark.parametrize("config", ["", '[[queue]]\nname = "{}"'])
@pytest.mark.parametrize(
    ("key", "library"),
    [
        ("redisson_delay_queue:{orders}", "Redisson"),
        ("shop:redisson_delay_queue_timeout:{orders}", "Redisson"),
        ("redbeat::schedule", "RedBeat"),
        ("beat::schedule", "RedBeat"),
        ("rq:scheduler:scheduled_jobs", "rq-scheduler"),
    ],
)
def test_a_librarys_key_is_counted_and_takes_no_action(r, open_deck, key, library, config):
    is_list = key.startswith("redisson")
    r.rpush(key, "a") if is_list else r.zadd(key, {"a": time.time() + 600})
    r.rpush("orders", "b")
    deck = open_deck(config.format(key))
    assert key in [each.name for each in deck.monitor.look_now().queue_stats]
    with pytest.raises(Conflict, match=library):
        act(
            deck, "delete" if is_list else "requeue", key, state="waiting" if is_list else "delayed", all=True
        )
    with pytest.raises(Conflict, match=library):
        act(deck, "move", "orders", state="waiting", all=True, target=key, pop="left")
    assert (r.llen(key) if is_list else r.zcard(key), r.llen("orders")) == (1, 1)


def test_a_queue_of_ones_own_under_a_frameworks_prefix_takes_actions_once_it_is_in_the_config(r, open_deck):
    r.rpush("shop:emails", "a")
    deck = with_a_queue(open_deck(""), "bullmq", b"shop:", b"mail")
    deck.monitor.look_now()
    with pytest.raises(Conflict, match="name it in the config"):
        act(deck, "delete", "shop:emails", state="waiting", all=True)
    assert (
        act(
            open_deck('[[queue]]\nname = "shop:emails"'), "delete", "shop:emails", state="waiting", all=True
        ).changed
        == 1
    )


def test_only_a_tag_that_horizon_monitors_is_its_bookkeeping(r, open_deck):
    r.sadd("horizon:monitoring", "App\\Models\\Task")
    for key in ("horizon:App\\Models\\Task", "horizon:tasks"):
        r.zadd(key, past_times())
    passes = Passes(open_deck("")).run()
    assert (passes.uses, list(passes.others.values())) == (
        {"horizon:tasks": KeyUse.UNSURE},
        [(KeyClass.BOOKKEEPING, 1)],
    )
