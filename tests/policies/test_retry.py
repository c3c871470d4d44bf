import json
from itertools import count, pairwise

import pytest

from queues.messages.search import Filter
from queues.model.queue import State
from queues.policies import wording
from queues.policies.breaker import PROBE
from queues.policies.policy import PolicyKind
from queues.store.changes import Subject
from tests.support.inboxes import Webhook
from tests.support.operations import MAIL, act, messages, numbered
from tests.support.policies import retry, runs, settled, standing
from tests.support.processes import eventually
from tests.support.workers import job

JOBS = [job(at) for at in range(1, 201)]


def told(deck):
    changes = deck.store.changes.recent(99, None, {"actor": "policy"}, [Subject.POLICY])
    return [each.summary for each in changes]


@pytest.mark.parametrize("bodies", [JOBS, numbered(200), [b"ping"] * 200], ids=["ids", "bytes", "equal"])
def test_an_outage_is_probed_and_its_end_drains_every_message_once(r, background, healing, working, bodies):
    r.lpush("mail:dead", *bodies)
    working.down = True
    deck = healing(retry())
    background.until(lambda: standing(deck).state.breaker.backoff.failures == 3)
    working.down = False
    probes = runs(deck)[:3]
    assert [each.changed for each in probes] == [PROBE] * 3
    assert all(b.started_at - a.started_at >= 4 * 2**at for at, (a, b) in enumerate(pairwise(probes)))
    settled(background, deck)
    assert (sorted(working.ran.elements()), r.llen("mail:dead")) == (sorted(bodies), 0)
    assert working.tried.total() <= 200 + 4 * PROBE
    assert {each.actor for each in runs(deck)} == {"policy “retry mail”"}


def test_nothing_is_requeued_without_a_policy_or_before_its_first_wait(r, background, healing, working):
    r.lpush("mail:dead", *JOBS)
    healing("")
    deck = healing(retry("1h"))
    background.until(lambda: standing(deck).words.next_step == "It probes with 5 in 60 min.")
    background.stays(lambda: not working.tried)


def test_with_no_consumer_only_the_probe_leaves_and_a_worker_that_starts_gets_the_rest(
    r, background, healing, worker
):
    r.lpush("mail:dead", *JOBS)
    deck = healing(retry())
    background.until(lambda: r.llen("mail"))
    background.stays(lambda: r.llen("mail") <= PROBE)
    background.traffic.append(worker.turn)
    settled(background, deck)
    assert sorted(worker.ran.elements()) == sorted(JOBS)


def test_a_probe_that_an_operator_purges_is_no_success(r, background, healing):
    r.lpush("mail:dead", *JOBS)
    deck = healing(retry())
    background.until(lambda: standing(deck).state.facts.sent)
    act(deck, "delete", state="waiting", all=True)
    background.until(lambda: len(runs(deck)) == 2)
    background.stays(lambda: r.llen("mail") <= PROBE)


def test_a_probe_that_a_worker_still_holds_is_no_success(r, background, healing):
    r.lpush("mail:dead", *JOBS)
    deck = healing(retry())
    for _ in range(PROBE):
        background.until(lambda: r.lmove("mail", "mail:processing", "RIGHT", "LEFT"))
    background.stays(lambda: len(runs(deck)) == 1)
    r.delete("mail:processing")
    background.until(lambda: r.llen("mail") > PROBE)


def test_a_probe_that_is_trimmed_from_a_stream_unread_is_no_success(r, background, healing):
    r.xgroup_create("mail", "workers", mkstream=True)
    for at in range(50):
        r.xadd("mail:dead", {"n": at})
    deck = healing(retry(), queues="")
    background.until(lambda: r.xlen("mail") == PROBE)
    r.xtrim("mail", 0, approximate=False)
    background.until(lambda: len(runs(deck)) == 2 and r.xlen("mail"))
    background.stays(lambda: [each.total for each in runs(deck)] == [PROBE, PROBE])
    assert (runs(deck)[0].outcomes.trimmed, standing(deck).taken) == (PROBE, PROBE)


@pytest.mark.slow
def test_failures_that_take_longer_than_the_window_lengthen_it(r, background, healing, working):
    r.lpush("mail:dead", *(job(at) for at in range(1, 2001)))
    working.seconds, working.down = 12, True
    working.at_once = 30
    deck = healing(retry())
    background.until(lambda: standing(deck).state.breaker.backoff.failures == 3)
    assert working.tried.total() < 150 and standing(deck).state.breaker.window(2) > 12


def test_poison_is_tried_max_attempts_times_marked_and_told_of_once(r, background, healing, working, cleanup):
    hook = Webhook()
    cleanup.callback(hook.close)
    r.lpush("mail:dead", *JOBS)
    working.is_poison = JOBS[:3].__contains__
    config = retry(max_attempts=3) + f'[notify]\nurls = ["{hook.url}"]\ngroup_wait = "0s"'
    deck = healing(config)
    settled(background, deck, gave_up=3)
    assert sorted(working.ran.elements()) == sorted(JOBS[3:])
    assert sorted(r.lrange("mail:dead", 0, -1)) == JOBS[:3]
    assert len(deck.policies.given_up(deck.catalog.find("mail"), messages(deck))) == 3
    news = told(deck)
    assert sum(int(text.split()[3]) for text in news) == 3
    background.run(2)
    eventually(lambda: sum(each["message"].count("Gave up on") for each in hook.received) == len(news))
    background.stop(deck)
    deck = healing(config)
    background.stays(lambda: [working.tried[each] for each in JOBS[:3]] == [3] * 3 and told(deck) == news)
    working.is_poison = lambda body: False
    deck.policies.try_again(deck.catalog.find("mail"), "ann")
    background.until(lambda: working.ran.total() == 200)


def test_a_cause_that_keeps_failing_does_not_hold_up_one_that_works(r, background, healing, working):
    r.lpush("mail:dead", *(job(at, "KeyError: 'to'") for at in range(1000, 3000)), *JOBS)
    working.is_poison = lambda body: b"KeyError" in body
    healing(retry())
    background.until(lambda: working.ran.total() == 200)
    assert working.tried.total() < 250


def test_only_what_matches_is_retried(r, background, healing, working):
    others = [job(at, "bad address") for at in range(500, 600)]
    r.lpush("mail:dead", *(each for pair in zip(JOBS, others, strict=False) for each in pair))
    settled(background, healing(retry(match="TIMEOUT")))
    assert (sorted(working.tried), r.lrange("mail:dead", 0, -1)) == (sorted(JOBS[:100]), others[::-1])


def test_a_message_with_an_id_is_counted_however_the_worker_changes_it(r, background, healing, working):
    numbers = count()
    r.lpush("mail:dead", job(1))
    working.as_dead = lambda body: job(1, f"timeout {next(numbers)}")
    working.down = True
    settled(background, healing(retry(max_attempts=3)), gave_up=1)
    assert working.tried.total() == 3


def test_messages_with_no_id_that_the_worker_changes_still_come_to_an_end(r, background, healing, working):
    r.lpush("mail:dead", *numbered(7))
    working.as_dead = lambda body: body + b"!"
    working.down = True
    deck = healing(retry(max_attempts=2))
    settled(background, deck, gave_up=7)
    background.stays(lambda: working.tried.total() == 14)


def test_a_message_that_gets_a_new_id_at_each_failure_is_bounded_with_the_whole_policy(
    r, background, healing, working
):
    numbers = count(2)
    r.lpush("mail:dead", job(1))
    working.as_dead = lambda body: job(next(numbers))
    working.down = True
    deck = healing(retry(max_attempts=1))
    background.until(lambda: told(deck))
    background.stays(lambda: working.tried.total() == 3 and len(told(deck)) == 1)
    assert standing(deck).words.state == wording.BOUND_REACHED


def test_other_new_dead_letters_do_not_pass_for_the_probe(r, background, healing, working):
    r.lpush("mail:dead", *JOBS)
    numbers = count(1000)
    background.traffic.append(
        lambda: r.lpush("mail:dead", *(job(next(numbers), "bad address") for _ in range(10)))
    )
    healing(retry(match="timeout"))
    background.until(lambda: working.ran.total() == 200)


def test_two_instances_and_two_policies_together_try_each_message_no_more_often(
    r, background, healing, working
):
    r.lpush("mail:dead", *JOBS)
    working.is_poison = JOBS[0].__eq__
    config = retry(max_attempts=2) + retry(queue="m*", max_attempts=2)
    deck, _ = healing(config), healing(config)
    background.until(lambda: told(deck) and working.ran.total() == 199)
    background.stays(lambda: working.tried.total() == 201 and len(told(deck)) == 1)


@pytest.mark.parametrize("how", ["all", "one", "read_only", "read_only_queues"])
def test_a_stopped_or_read_only_policy_takes_nothing(r, background, healing, open_deck, working, how):
    r.lpush("mail:dead", *JOBS)
    flags = {"read_only": {"read_only": True}, "read_only_queues": {"read_only_queues": ["mail"]}}.get(how)
    terminal = open_deck(MAIL + retry())
    id = terminal.policies.listed()[0].policy.id if how == "one" else None
    if not flags:
        terminal.policies.set_stopped(id, True, "ann")
    deck = healing(retry(), **flags or {})
    background.until(lambda: ("read-only" if flags else "topped by ann") in standing(deck).words.state)
    background.stays(lambda: not working.tried)
    if not flags:
        terminal.policies.set_stopped(id, False, "ann")
        settled(background, deck)


def test_a_read_only_instance_that_leads_does_not_keep_another_from_running_policies(
    r, background, healing, working
):
    r.lpush("mail:dead", *JOBS)
    assert healing(retry(), read_only=True).monitor.leading
    settled(background, healing(retry()))


def test_a_policy_says_what_stops_it_and_counts_no_attempt_meanwhile(r, background, healing, worker):
    r.lpush("mail:dead", job(1))
    deck = healing(retry(max_attempts=1), queues='[[queue]]\nname = "mail"\n')
    background.until(lambda: "which end" in standing(deck).words.state)
    r.config_set("maxmemory", 1)
    deck.operations.set_ends(deck.catalog.find("mail"), "ann", "right", None)
    background.until(lambda: "sends nothing without its copy" in standing(deck).words.state)
    r.config_set("maxmemory", 0)
    background.traffic.append(worker.turn)
    background.until(lambda: worker.ran)


def test_retry_when_it_works_again_takes_one_cause_and_then_ends(r, background, healing, working):
    r.lpush("mail:dead", *JOBS, job(900, "KeyError: 'to'"))
    deck = healing("")
    mail = deck.catalog.find("mail")
    cause = deck.causes(mail, State.DEAD, None).largest_first[0]
    for _ in range(2):
        deck.policies.save(deck.policies.until_it_works(mail, Filter(cause=cause.id), {"after": "2s"}, "ann"))
    [listed] = background.until(lambda: deck.policies.listed()[0].policy.ended_at and deck.policies.listed())
    assert "of the cause “timeout”" in wording.terms(listed.policy)
    assert listed.standings[0].words.state == "Finished after 200 requeues."
    r.lpush("mail:dead", job(901))
    background.stays(lambda: sorted(working.tried) == sorted(JOBS))


def test_a_policy_made_for_one_redis_leaves_another_that_shares_the_store_alone(
    deck, background, healing, start_redis
):
    deck.policies.save(deck.policies.parse(PolicyKind.RETRY, {"queue": "*", "after": "100ms"}, "ann"))
    other = start_redis()
    other.client.lpush("mail:dead", *JOBS)
    elsewhere = healing("", url=other.url)
    assert "another Redis" in standing(elsewhere).words.state
    background.stays(lambda: other.client.llen("mail:dead") == 200)


@pytest.mark.slow
def test_a_dashboard_that_is_killed_goes_on_where_it_was(r, serve, worker):
    bodies = [job(at) for at in range(1, 1501)]
    r.lpush("mail:dead", *bodies)
    worker.seconds, worker.is_poison = 0.002, bodies[0].__eq__
    worker.start()
    dashboard = serve(MAIL + retry("200ms", max_attempts=2))
    eventually(lambda: worker.ran.total() > 200, 60)
    dashboard.kill()
    dashboard.start()

    def dead():
        return dashboard.get("/api/v1/messages", queue="mail", state="dead").json()["messages"]

    eventually(lambda: worker.ran.total() == 1499 and [each["gave_up"] for each in dead()] == [True], 90)
    assert (set(worker.ran.values()), worker.tried[bodies[0]]) == ({1}, 2)
    assert json.loads(r.lindex("mail:dead", 0))["id"] == 1


def test_an_id_that_is_used_again_after_a_success_gets_its_own_attempts(r, background, healing, working):
    deck = healing(retry(max_attempts=1))
    for number in (1, 2, 3):
        r.lpush("mail:dead", json.dumps({"id": "sync", "day": number, "error": "timeout"}))
        background.until(lambda number=number: working.ran.total() == number)
        settled(background, deck)


def test_a_new_copy_of_a_message_that_was_given_up_on_is_tried_and_the_old_one_is_not(
    r, background, healing, working
):
    r.lpush("mail:dead", "refresh")
    working.down = True
    deck = healing(retry(max_attempts=2))
    settled(background, deck, gave_up=1)
    working.down = False
    r.lpush("mail:dead", *["refresh"] * 3)
    background.until(lambda: working.ran.total() == 3)
    settled(background, deck, gave_up=1)
    assert (working.tried.total(), r.llen("mail:dead"), len(told(deck))) == (5, 1, 1)
    r.delete("mail:dead")
    settled(background, deck)
    r.lpush("mail:dead", "refresh")
    background.until(lambda: working.ran.total() == 4)


def test_the_retry_of_one_cause_follows_a_probe_that_comes_back_with_another(r, background, healing, working):
    r.lpush("mail:dead", *JOBS[:30])
    working.as_dead = lambda body: body.replace(b"timeout", b"connection refused")
    working.down = True
    deck = healing("")
    mail = deck.catalog.find("mail")
    cause = deck.causes(mail, State.DEAD, None).largest_first[0]
    deck.policies.save(deck.policies.until_it_works(mail, Filter(cause=cause.id), {"after": "2s"}, "ann"))
    background.until(lambda: working.tried.total() >= 2 * PROBE)
    working.down = False
    background.until(lambda: standing(deck).policy.ended_at)
    assert (working.ran.total(), r.llen("mail:dead")) == (30, 0)


def test_a_stream_with_several_groups_is_left_alone(r, background, healing):
    for group in ("a", "b"):
        r.xgroup_create("mail", group, mkstream=True)
    r.xadd("mail:dead", {"to": "ann"})
    deck = healing(retry(), queues="")
    background.until(lambda: "several groups" in standing(deck).words.state)
    assert r.xlen("mail") == 0
