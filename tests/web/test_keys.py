import html
import re

import pytest

from queues.model.queue import KeyUse, State
from tests.support.keys import Passes, lists, past_times, rate_limiters
from tests.support.operations import act
from tests.support.people import user
from tests.support.processes import eventually


@pytest.fixture
def start(open_client):
    """A client and its deck, once discovery has been through the keys."""

    def start_(config=""):
        client = open_client(config)
        deck = client.application.extensions["deck"]
        eventually(lambda: deck.monitor.overview().samples["default"].scanned is None)
        return client, deck

    return start_


def toml_in(answer):
    assert answer.status_code == 200, answer.text
    return html.unescape(re.search(r'<pre class="body toml".*?>(.*?)</pre>', answer.text, re.DOTALL)[1])


def log(client):
    return html.unescape(client.get("/activity").text)


@pytest.mark.parametrize("key", ["feed", 'a"<b>[1]*\\ é', "${HOME}"])
def test_not_a_queue_is_stored_logged_shown_as_toml_and_taken_back(r, start, open_deck, tmp_path, key):
    r.rpush(key, 1)
    r.rpush(key + "x", 1)
    client, deck = start()
    question = client.get("/keys/decision", query_string={"queue": key, "answer": "other"}).text
    pattern = html.unescape(re.search(r'<button name="pattern" value="(.*?)"', question)[1])
    toml = toml_in(client.post("/keys/decision", data={"queue": key, "answer": "other", "pattern": pattern}))
    assert list(Passes(deck).uses) == [key + "x"]
    assert f"Mark {pattern} as not a queue" in log(client)
    page = client.get("/keys").text
    assert (key in html.unescape(page), "<b>[" in page) == (True, False)
    assert list(Passes(open_deck(toml, data=tmp_path / "fresh")).run().uses) == [key + "x"]
    assert (
        client.post("/keys/decision/delete", data={"server": "default", "pattern": pattern}).status_code
        == 204
    )
    assert (len(Passes(deck).uses), "Take back “Mark" in log(client)) == (2, True)


def test_watch_this_makes_another_key_a_queue_at_once(r, start):
    r.zadd("users:last_seen", past_times())
    client, deck = start()
    page = client.get("/queue?queue=users:last_seen").text
    assert ("Not a queue." in page, "Run all" in page, "Watch this" in page) == (True, False, True)
    assert "users:last_seen" in client.get("/keys?q=last-seen").text
    assert "Nothing matches" in client.get("/keys?q=feed*").text
    client.post("/keys/decision", data={"queue": "users:last_seen", "answer": "queue", "pattern": "users:*"})
    assert (Passes(deck).uses, Passes(deck).others) == ({"users:last_seen": KeyUse.QUEUE}, {})


def test_a_pattern_covers_keys_that_come_later(r, start):
    lists(r, "feed:{}", range(30))
    client, deck = start()
    client.post("/keys/decision", data={"queue": "feed:1", "answer": "other", "pattern": "feed:*"})
    r.rpush("feed:new", 1)
    eventually(lambda: deck.catalog.others(deck.catalog.clients["default"]).count == 31)
    assert Passes(deck).uses == {}
    client.post("/keys/decision/delete", data={"server": "default", "pattern": "feed:*"})
    eventually(lambda: len(Passes(deck).uses) == 31)


@pytest.mark.parametrize(
    ("queue", "pattern", "cause"),
    [
        ("mail", "mail", "It is in the config"),
        ("feed", "other*", "does not match"),
        ("feed", "*", "nearly every key"),
        ("kept", "ke*", "says otherwise"),
    ],
)
def test_a_decision_that_would_not_hold_is_refused(r, start, queue, pattern, cause):
    lists(r, "{}", ["feed", "kept"])
    client, _ = start('watch = ["kept"]\n[[queue]]\nname = "mail"')
    answer = client.post("/keys/decision", data={"queue": queue, "answer": "other", "pattern": pattern})
    assert (answer.status_code in (400, 409), cause in answer.text) == (True, True)


@pytest.mark.parametrize("key", ["errors", "shop:failed"])
def test_an_attached_key_is_the_queues_own_until_it_is_detached(r, start, open_deck, tmp_path, key):
    lists(r, "{}", ["orders", key], 3)
    client, deck = start()
    toml = toml_in(client.post("/keys/attached", data={"queue": "orders", "state": "dead", "key": key}))
    assert Passes(deck).uses == {"orders": KeyUse.QUEUE}
    assert act(deck, "requeue", "orders", all=True, limit=2, pop="right").changed == 2
    assert f"Attach {key} as its dead letters" in log(client)
    assert toml_in(client.get("/keys")) == toml
    assert open_deck(toml, data=tmp_path / "fresh").catalog.find("orders").dead_list.key == key.encode()
    assert State.DEAD not in open_deck(f'exclude = ["{key}"]').catalog.find("orders").bins
    assert open_deck(f'read_only_queues = ["{key}"]').catalog.find("orders").read_only
    client.post("/keys/attached/delete", data={"queue": "orders", "state": "dead"})
    assert (len(Passes(deck).uses), "Detach its dead letters" in log(client)) == (2, True)


def test_a_stream_takes_a_stream_for_its_dead_letters(r, start):
    r.xadd("events", {"a": 1})
    r.xadd("poison", {"a": 1})
    client, deck = start()
    toml_in(client.post("/keys/attached", data={"queue": "events", "state": "dead", "key": "poison"}))
    assert Passes(deck).uses == {"events": KeyUse.QUEUE}


def test_no_key_is_attached_that_the_operator_could_not_reach_or_that_another_needs(r, start):
    lists(r, "{}", ["orders", "qdeck:own", "hidden", "locked", "mail", "x", "x:dead", "free", "rq:queue:a"])
    r.rpush("celery-taskset-meta-1.j", 1)
    r.sadd("rq:queues", "rq:queue:a")
    r.set("text", "a")
    r.zadd("ranks", {"a": 1})
    client, deck = start(
        'exclude = ["hidden"]\nread_only_queues = ["locked"]\n[[queue]]\nname = "mail"\ndead = "d"'
    )
    for queue, state, key, cause in (
        ("orders", "dead", "qdeck:own", "qdeck's own"),
        ("orders", "dead", "hidden", "exclude hides it"),
        ("orders", "dead", "locked", "read-only"),
        ("orders", "dead", "mail", "of the queue 'mail'"),
        ("orders", "active", "x:dead", "of the queue 'x'"),
        ("orders", "dead", "rq:queue:a", "job framework"),
        ("orders", "dead", "celery-taskset-meta-1.j", "job framework"),
        ("orders", "dead", "orders", "already a key"),
        ("orders", "dead", "text", "should be a list or a sorted set"),
        ("orders", "dead", "absent", "never seen"),
        ("orders", "delayed", "free", "should be a sorted set"),
        ("orders", "delayed", "ranks", "not times"),
        ("locked", "dead", "free", "is read-only"),
        ("mail", "dead", "free", "Name it in the config"),
        ("a", "dead", "free", "Name it in the config"),
    ):
        answer = client.post("/keys/attached", data={"queue": queue, "state": state, "key": key})
        assert (answer.status_code >= 400, cause in html.unescape(answer.text)) == (True, True), (queue, key)
    assert not deck.keys.reports()[0].attached


def test_a_viewer_sees_other_keys_and_is_offered_nothing(r, start):
    r.zadd("users:last_seen", past_times())
    viewer = user(start()[0].application, "vi", "viewer")
    for path in (
        "/keys",
        "/queue?queue=users:last_seen",
        "/keys/decision?queue=users:last_seen&answer=queue",
    ):
        page = viewer.get(path).text
        assert ("users:last_seen" in page, re.findall('hx-post|hx-target="#dialog"', page)) == (True, [])


def test_an_operator_overrules_an_observed_end_and_goes_back_to_it(r, start):
    r.rpush("q", 1)
    client, deck = start()
    Passes(deck).observe(["q"], push_observed="left")
    assert "Messages arrive at the left" in client.get("/queue/end?queue=q").text
    Passes(deck).observe(["q"], pop_observed="right")
    assert "consumers were seen to take from there" in client.get("/queue?queue=q").text
    client.post("/queue/end", data={"queue": "q", "end": "left"})
    assert "set by an operator" in client.get("/queue?queue=q").text
    client.post("/queue/end", data={"queue": "q", "end": "observed"})
    assert (deck.catalog.find("q").pop, "Go back to the observed" in log(client)) == ("right", True)


def test_a_pattern_says_what_it_would_hide_and_is_saved_only_once_that_is_confirmed(r, start):
    lists(r, "{}", ["logs", "orders", "emails", "kept_jobs", "mail"], 3)
    client, deck = start('watch = ["kept_jobs"]\n[[alert]]\nqueue = "orders"\ndepth_above = 1')
    act(deck, "park", "emails", all=True, limit=2, pop="right")
    form = {"queue": "logs", "answer": "other", "pattern": "*s"}
    eventually(lambda: "1 firing alert would be" in client.post("/keys/decision/preview", data=form).text)
    for confirmed in ("", "2"):
        asked = client.post("/keys/decision", data=form | {"confirmed": confirmed}).text
        assert "It matches 3 watched keys, with 9 messages" in asked
        assert ("2 parked messages could not" in asked, "orders" in asked, "kept_jobs" in asked) == (
            True,
            True,
            False,
        )
        assert len(Passes(deck).uses) == 5
    toml_in(client.post("/keys/decision", data=form | {"confirmed": "3"}))
    assert Passes(deck).uses.keys() == {"kept_jobs", "mail"}


def test_the_question_about_one_key_names_its_parked_messages(r, start):
    lists(r, "{}", ["emails"], 3)
    client, deck = start()
    act(deck, "park", "emails", all=True, pop="right")
    eventually(lambda: "3 parked messages" in client.get("/keys/decision?queue=emails&answer=other").text)


def test_watching_a_pattern_counts_the_other_keys_that_it_takes_in(r, start):
    rate_limiters(r, range(50))
    client, _ = start()
    form = {"queue": "ratelimit:1", "answer": "queue", "pattern": "ratelimit:*"}
    assert "0 watched keys, and 50 under Other keys" in client.post("/keys/decision/preview", data=form).text


def test_dead_letters_alone_prove_no_queue_and_are_joined_to_the_real_key(r, start):
    lists(r, "{}", ["shop:failed", "shop:processing", "orders", "mail", "mail:dead"], 2)
    client, deck = start()
    page = client.get("/queue?queue=shop").text
    assert ("The key shop has never been seen" in page, "Name the real key" in page) == (True, True)
    for queue, key, cause in (
        ("shop", "absent", "no watched queue has it"),
        ("shop", "shop", "no watched queue has it"),
        ("shop", "mail", "dead messages already"),
        ("mail", "orders", "is no guess"),
    ):
        assert cause in client.post("/keys/real", data={"queue": queue, "key": key}).text
    answer = client.post("/keys/real", data={"queue": "shop", "key": "orders"})
    assert answer.status_code == 204, answer.text
    assert ("queue=orders" in answer.headers["HX-Redirect"], Passes(deck).uses.keys()) == (
        True,
        {"orders", "mail"},
    )
    assert (act(deck, "requeue", "orders", all=True, pop="right").changed, r.llen("orders")) == (2, 4)
