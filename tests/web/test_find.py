import json

import pytest

from queues.browse.find import SearchCursor
from tests.frameworks.drivers.bullmq import BullMQ6
from tests.frameworks.drivers.celery import CeleryDriver
from tests.frameworks.drivers.rq import RQDriver
from tests.support.forked import run_qdeck
from tests.support.operations import MAIL
from tests.support.processes import clean_environment, eventually
from tests.support.watching import Line, Watching


def found(deck, text, seconds=1.0):
    search, hits = SearchCursor(text), []
    while True:
        step = deck.find(search, seconds)
        search, hits = step.search, hits + step.hits
        if step.finished:
            return hits


def places(hits):
    return sorted((hit.queue.name, hit.message.ref.state.value) for hit in hits)


def test_every_state_of_every_queue_is_searched_and_each_hit_can_be_acted_on(r, open_client):
    r.lpush("mail", "other", '{"order": "A-8841"}', "later")
    r.lpush("mail:dead", '{"order": "a-8841", "error": "x"}')
    r.zadd("mail:delayed", {'{"order": "A-8841"}': 4e9})
    r.lpush("big", *(f"m{at}" for at in range(2500)), "A-8841", *range(10))
    r.xgroup_create("events", "workers", mkstream=True)
    ids = [r.xadd("events", {"order": "A-8841"}) for _ in range(3)]
    r.xreadgroup("workers", "one", {"events": ">"}, 2)
    r.xack("events", "workers", ids[0])
    client = open_client()
    eventually(lambda: len(client.get("/api/v1/queues").json["queues"]) == 3)
    answer = client.get("/api/v1/search?match=a-8841").json
    hits = {(hit["queue"], hit["state"]): hit for hit in answer["hits"]}
    assert (len(answer["hits"]), answer["cursor"]) == (7, None)
    assert sorted(hits) == [
        ("big", "waiting"),
        *(("events", state) for state in ("active", "done", "waiting")),
        *(("mail", state) for state in ("dead", "delayed", "waiting")),
    ]
    assert (hits["mail", "waiting"]["place"], hits["big", "waiting"]["place"]) == (2, None)
    order = {"action": "requeue", "queue": "mail", "refs": [hits["mail", "dead"]["ref"]]}
    assert client.post("/api/v1/operations", json=order).json["changed"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [0.002, 5])
def test_slices_find_each_message_once(r, open_deck, seconds):
    for number in range(70):
        r.lpush(
            f"q{number}", *(f"{number}-{at}{' needle' * (at % 400 == 0)}" for at in range(30 * number + 1))
        )
    deck = open_deck("")
    deck.monitor.look_now()
    bodies = [hit.message.body for hit in found(deck, "needle", seconds)]
    assert len(bodies) == len(set(bodies)) == sum(30 * number // 400 + 1 for number in range(70))


def test_a_masked_value_is_not_found(r, deck):
    r.lpush("mail", json.dumps({"user": "kim", "password": "hunter2"}))
    assert (found(deck, "hunter2"), "hunter2" in found(deck, "kim")[0].message.preview) == ([], False)


def test_a_waiting_message_has_its_place_and_about_when_it_runs(r, open_deck):
    line = Line(r)
    line.fill(1000)
    mail = Watching(open_deck(MAIL))
    mail.run(10, line.at(0, 10, evenly=True))
    (hit,) = found(mail.deck, "m799")
    assert (hit.place, hit.wait) == (600, 60)


@pytest.mark.parametrize("Driver", [RQDriver, BullMQ6])
def test_a_jobs_id_takes_as_many_commands_however_many_jobs_there_are(server, r, open_deck, Driver):
    driver, deck, commands = Driver(server), open_deck(""), []
    for more in (3, 600):
        driver.enqueue("mail", map(str, range(more)))
        deck.monitor.look_now()
        id = r.lindex(deck.catalog.find("mail").keys[0], 1).decode()
        r.config_resetstat()
        (hit,) = found(deck, id)
        assert (hit.message.id, hit.place) == (id, 2 if Driver is RQDriver else r.llen(hit.queue.keys[0]) - 1)
        commands.append(r.info()["total_commands_processed"])
    assert commands[0] == commands[1]


def test_a_server_that_is_down_is_named_and_the_others_are_searched(r, server, start_redis, open_deck):
    other = start_redis()
    for each in (r, other.client):
        each.lpush("jobs", "needle")
    deck = open_deck(f'[[server]]\nname = "a"\nurl = "{other.url}"\n')
    deck.monitor.look_now()
    other.stop()
    step = deck.find(SearchCursor("needle"), 5)
    assert ([hit.queue.server for hit in step.hits], step.finished) == (["default"], True)
    assert step.skipped[0].startswith("The rest of a: Cannot reach")


@pytest.mark.parametrize("query", ["", "match=%20", "match=a&cursor=x", "match=a&limit=1"])
def test_a_bad_search_is_refused(client, query):
    assert client.get(f"/api/v1/search?{query}").status_code == 400


def test_the_command_finds_with_no_dashboard(r, server, tmp_path):
    r.lpush("jobs", "the \x1b[31mneedle")
    environment = clean_environment(REDIS_URL=server.url, QDECK_DATA=str(tmp_path / "data"))

    def run(*more):
        done = run_qdeck(["find", "NEEDLE", *more], cwd=tmp_path, env=environment)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert run().startswith("jobs (waiting): ")
    assert "\x1b" not in run()
    assert [hit["queue"] for hit in json.loads(run("--json"))["hits"]] == ["jobs"]


def test_a_set_that_sidekiqs_queues_share_is_read_once(r, open_deck):
    r.sadd("queues", *(f"q{at}" for at in range(20)))
    jobs = {json.dumps({"jid": f"j{at}x", "class": "Job", "queue": f"q{at % 20}"}): 4e9 for at in range(2000)}
    r.zadd("schedule", jobs)
    deck = open_deck("")
    deck.monitor.look_now()
    r.config_resetstat()
    assert places(found(deck, "j1234x")) == [("q14", "delayed")]
    assert r.info()["total_net_output_bytes"] < 3 * sum(map(len, jobs))


def test_a_running_rq_job_is_looked_up_and_a_deferred_one_is_named(server, r, open_deck):
    driver, deck = RQDriver(server), open_deck("")
    r.set("test:slow", 1)
    driver.enqueue("mail", ["t1"], job_id="first")
    driver.enqueue("mail", ["t2"], job_id="second", depends_on="first")
    with driver.worker("mail"):
        eventually(lambda: r.exists("test:pids"), 60)
        deck.monitor.look_now()
        running, deferred = deck.find(SearchCursor("first"), 5), deck.find(SearchCursor("second"), 5)
        r.delete("test:slow")
    assert (places(running.hits), running.search.by_id) == ([("mail", "active")], (("default", "rq"),))
    assert deferred.skipped == ["The deferred jobs of mail. One of them has this id."]


def test_spaces_around_the_text_are_ignored_and_an_exact_id_comes_first(r, deck):
    r.lpush("mail", *(json.dumps({"id": f"ord-17{at}"}) for at in range(300)), json.dumps({"id": "ord-17"}))
    first = deck.find(SearchCursor(" ord-17 "), 60)
    assert (first.hits[0].message.id, first.finished) == ("ord-17", False)
    ids = [hit.message.id for hit in found(deck, "ord-17 ", 60)]
    assert len(ids) == len(set(ids)) == 301


def test_other_keys_are_searched_after_the_queues_and_those_left_out_are_counted(r, open_deck):
    r.lpush("mail", "ord-17")
    r.lpush("audit", "saw ord-17")
    for user in range(30):
        r.lpush(f"feed:{user}", "news")
    deck = open_deck('not_queues = ["audit", "feed:*"]')
    deck.monitor.look_now()
    assert [hit.queue.name for hit in found(deck, "ord-17")] == ["mail", "audit"]
    assert deck.find(SearchCursor("ord-18"), 60).skipped == [
        "10 of the keys under Other keys. Open one there to search it."
    ]
    assert "One under Other keys has this name" in deck.find(SearchCursor("audit"), 60).skipped[0]


def test_a_failed_celery_result_is_found_and_a_successful_one_is_named(server, r, open_deck):
    driver, deck = CeleryDriver(server), open_deck("")
    driver.settings = {}
    with driver.worker("mail"):
        for id in ("good", "bad"):
            driver.enqueue("mail", [id], task_id=f"{id}-1")
            eventually(lambda id=id: r.exists(f"celery-task-meta-{id}-1"), 60)
            r.set("test:failing", 1)
    deck.monitor.look_now()
    assert places(found(deck, "bad-1")) == [("mail", "dead")]
    assert deck.find(SearchCursor("good-1"), 60).skipped == [
        "The SUCCESS jobs of celery results. One of them has this id."
    ]


def test_an_id_comes_before_a_full_page_of_messages_that_hold_it_as_a_value(r, open_deck):
    r.lpush("a", *(f"about ord-17, {at}" for at in range(60)))
    r.lpush("b", *(json.dumps({"id": at, "parent": "ord-17"}) for at in range(60)))
    r.lpush("c", *(json.dumps({"id": f"c{at}", "parent": "ord-17"}) for at in range(60)), '{"id": "ord-17"}')
    deck = open_deck("")
    deck.monitor.look_now()
    hits = found(deck, "ord-17", 60)
    assert (hits[0].message.id, len({hit.message.ref for hit in hits}), len(hits)) == ("ord-17", 181, 181)


def test_later_pages_put_no_mention_above_the_id(r, open_deck):
    r.lpush("a", '{"id": "ord-17"}')
    r.lpush("b", *(json.dumps({"id": at, "parent": "ord-17"}) for at in range(70)))
    deck = open_deck("")
    deck.monitor.look_now()
    first = deck.find(SearchCursor("ord-17"), 60)
    second = deck.find(first.search, 60)
    assert (first.leading, second.leading, len(first.hits + second.hits)) == (1, 0, 71)


def test_a_match_in_a_shared_set_that_is_of_no_known_queue_is_named(r, open_deck):
    r.sadd("queues", "mail")
    r.lpush("queue:mail", json.dumps({"jid": "a", "class": "Mail", "queue": "mail"}))
    deck = open_deck("")
    deck.monitor.look_now()
    r.zadd("schedule", {json.dumps({"jid": "needle", "class": "Mail", "queue": "new"}): 4e9})
    result = deck.find(SearchCursor("needle"), 60)
    assert result.hits == []
    assert "The jobs of unknown queues in the key schedule. 1 of them matched." in result.skipped
