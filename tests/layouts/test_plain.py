import pytest

from queues.model.queue import State
from tests.support.operations import MAIL


def counts(deck):
    return {stats.name: stats.counts for stats in deck.monitor.look_now().queue_stats}


@pytest.mark.parametrize(
    ("key", "state"),
    [
        *((key, State.DEAD) for key in ("x:dead", "x:dlq", "x:failed", "dlq:x", "x_DLQ", "x.dead-letter")),
        *(
            (key, State.ACTIVE)
            for key in ("x:processing", "processing:x", "x:active", "x:processing:worker-1")
        ),
    ],
)
def test_a_companion_joins_its_queue(r, open_deck, key, state):
    r.rpush("x", 1)
    r.rpush(key, 1, 2)
    assert counts(open_deck("")) == {"x": {State.WAITING: 1, state: 2}}


def test_dead_letters_alone_show_their_drained_queue_but_active_users_do_not(r, open_deck):
    r.rpush("x:dead", 1)
    r.zadd("x:delayed", {"a": 2e9})
    r.rpush("users:active", 1)
    r.rpush("jobs:pending", 1)
    r.rpush("jobs:failed", 1)
    assert counts(open_deck("")) == {
        "x": {State.WAITING: 0, State.DELAYED: 1, State.DEAD: 1},
        "users:active": {State.WAITING: 1},
        "jobs:pending": {State.WAITING: 1, State.DEAD: 1},
    }


def test_a_discovered_queue_stays_listed_after_it_drains(r, open_deck):
    r.rpush("x", 1)
    counts(open_deck(""))
    r.delete("x")
    assert counts(open_deck("")) == {"x": {State.WAITING: 0}}


def test_what_was_found_on_one_server_is_not_shown_for_another(r, open_deck, start_redis):
    r.rpush("x", 1)
    counts(open_deck(""))
    assert counts(open_deck("", url=start_redis().url)) == {}


def test_patterns_keep_out_lists_that_are_not_queues_and_configured_queues_come_first(r, open_deck):
    for key in ("a:one", "a:one:dead", "a:log", "feed", "qdeck:own"):
        r.rpush(key, 1)
    found = counts(open_deck(f'include = ["a:one", "a:l*"]\nexclude = ["*log"]\n{MAIL}'))
    assert list(found) == ["mail", "a:one"]
    assert found["a:one"][State.DEAD] == 1


def test_a_configured_key_is_not_discovered_a_second_time(r, open_deck):
    for key in ("mq", "mq:dead", "mail"):
        r.rpush(key, 1)
    assert counts(open_deck('[[queue]]\nname = "mail"\nkey = "mq"')) == {
        "mail": {State.WAITING: 1, State.DEAD: 1},
        "mail (discovered)": {State.WAITING: 1},
    }


def test_a_key_of_the_wrong_type_is_an_error_on_its_row_alone(r, open_deck):
    r.set("mail", "text")
    r.zadd("mail:dead", {"a": 1})
    r.rpush("other", 1)
    mail, other = (
        open_deck(f'discover = false\n{MAIL}[[queue]]\nname = "other"').monitor.look_now().queue_stats
    )
    assert ("another type" in mail.error, State.WAITING in mail.counts, mail.counts[State.DEAD]) == (
        True,
        False,
        1,
    )
    assert (other.error, other.counts) == (None, {State.WAITING: 1})


@pytest.mark.parametrize(
    "keys",
    [
        ["dd:processing:host-1:77"],
        ["dd:in-flight:10.0.0.7:77"],
        ["dd:processing:web:main", "dd:dead"],
    ],
)
def test_a_workers_list_belongs_to_its_queue_while_that_is_empty(r, open_deck, keys):
    for key in keys:
        r.rpush(key, 1)
    deck = open_deck("")
    assert {name: each[State.ACTIVE] for name, each in counts(deck).items()} == {"dd": 1}
    assert [each.name for each in deck.workers(deck.catalog.find("dd"))] == [keys[0].split(":", 2)[2]]


def test_a_list_that_only_has_processing_in_its_name_is_a_queue_of_its_own(r, open_deck):
    r.rpush("video:processing:queue:high", 1)
    assert counts(open_deck("")) == {"video:processing:queue:high": {State.WAITING: 1}}
