import json
from dataclasses import replace
from random import Random

import pytest

from queues.alerts.mutes import for_glob
from queues.model.queue import KeyUse
from queues.store.alerts import Alert, Mute, Transition
from tests.support.judging import FAMILY, member, queue

DEEP = '[[alert]]\nqueue = "*"\ndepth_above = 10\n'
PAGER = '[notify]\nroutes.pager = ["json://127.0.0.1"]\n'


def open_ids(watch):
    return [alert.id for alert in watch.deck.store.alerts.open()]


def test_saving_a_rule_of_another_kind_leaves_a_firing_alert_alone(judging):
    watch, stuck = judging(), queue(waiting=50, stalled=400)
    watch.see(stuck)
    watch.save(depth_above="1000")
    watch.see(stuck, seconds=100)
    assert (watch.firing, watch.announced) == (["stalled"], ["firing"])


def test_an_alert_is_handed_to_the_rule_that_replaces_its_own_and_back(judging):
    watch, stuck = judging(), queue(waiting=50, stalled=400)
    watch.see(stuck)
    ids = open_ids(watch)
    rule = watch.save(stalled_for="1m", **{"for": "1h"})
    watch.see(stuck, seconds=100)
    assert watch.firing[0].startswith(rule)
    watch.deck.alerts.delete_rule(rule, "ada")
    watch.see(stuck, seconds=100)
    assert (watch.firing, watch.announced, open_ids(watch)) == (["stalled"], ["firing"], ids)
    watch.see(queue(), seconds=60)
    assert watch.announced == ["firing", "resolved"]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("edit", [None, {"depth_above": "100"}, {"queue": "sms", "depth_above": "10"}])
def test_deleting_or_loosening_a_rule_withdraws_its_alert_with_no_all_clear(judging, edit, restarts):
    watch = judging()
    rule = watch.save(depth_above="10")
    watch.see(queue(waiting=50))
    if edit:
        watch.save(rule, **edit)
    else:
        watch.deck.alerts.delete_rule(rule, "ada")
    if restarts:
        watch.restart()
    watch.see(queue(waiting=50), seconds=100)
    assert watch.announced == ["firing", "withdrawn"]
    assert "not seen to recover, but its rule was changed" in watch.news[-1].headline
    assert [alert.status for alert in watch.deck.alerts.listed(9)] == ["withdrawn"]


def test_an_edit_that_is_still_broken_tells_only_the_new_route_and_both_hear_the_end(judging):
    watch = judging(PAGER)
    rule = watch.save(depth_above="10")
    watch.see(queue(waiting=50))
    watch.save(rule, depth_above="20", notify=["pager"])
    watch.see(queue(waiting=50), seconds=100)
    watch.see(queue(), seconds=60)
    assert [(each.kind, json.loads(each.routes)) for each in watch.news] == [
        ("firing", ["default"]),
        ("firing", ["pager"]),
        ("resolved", ["default", "pager"]),
    ]


def test_a_key_that_is_no_longer_a_queue_has_its_alert_withdrawn(judging):
    watch = judging()
    watch.see(queue(waiting=50, stalled=400))
    watch.see(seconds=100)
    assert watch.announced == ["firing", "withdrawn"]
    assert "no longer watched as a queue" in watch.news[-1].headline


def test_a_recovery_says_what_still_fires(judging):
    watch = judging(DEEP)
    watch.see(queue(waiting=50, dead=3, new_dead=3))
    watch.see(queue(dead=3, new_dead=3), seconds=60)
    assert "3 new dead letters" in watch.news[-1].detail


def test_an_alert_that_a_released_store_holds_open_goes_on(judging):
    watch, mail = judging(), queue(waiting=50)
    rule = watch.save(depth_above="10")
    alert = Alert(
        id="old",
        open_key=f"{watch.client.id}:{mail.id}:{rule}",
        server_id=watch.client.id,
        server="default",
        queue_id=mail.id,
        queue="mail",
        layout="plain",
        rule_id=rule,
        routes='["default"]',
        status="firing",
        since=watch.now,
        fired_at=watch.now,
        announced_at=watch.now,
        summary="50 waiting, limit 10",
    )
    watch.deck.store.alerts.apply([Transition(None, alert)])
    watch.see(mail, seconds=30)
    assert (open_ids(watch), watch.announced) == (["old"], [])
    watch.see(queue(), seconds=60)
    assert watch.announced == ["resolved"]


def test_a_family_has_one_alert_that_names_how_many_and_the_worst(judging):
    watch = judging(DEEP)
    watch.see(*(member(number, {7: 900, 8: 20, 9: 30}.get(number, 0)) for number in range(300)))
    (news,) = watch.news
    assert news.headline == "jobs:* on default: 3 of 300 queues, worst jobs:7: 900 waiting, limit 10"
    assert news.detail.endswith("https://q.example.com/?q=jobs%3A%2A")
    assert watch.last.firing_alerts.keys() == {member(number).id for number in (7, 8, 9)}


def test_a_familys_alert_links_to_its_only_broken_member_and_lasts_until_none_is(judging):
    watch = judging(DEEP)
    watch.see(member(1, 50), member(2))
    assert "/queue?queue=jobs%3A1&" in watch.news[0].detail
    watch.see(member(1, 50), member(2, 50))
    watch.restart()
    watch.see(member(1), member(2, 50), seconds=100)
    assert (watch.announced, [*watch.last.firing_alerts]) == (["firing"], [member(2).id])
    watch.see(member(1), member(2), seconds=60)
    assert watch.announced == ["firing", "resolved"]


def test_members_that_take_turns_to_break_a_rule_do_not_add_up_to_its_for(judging):
    watch = judging(DEEP + 'for = "1m"')
    for depths in [(50, 0), (50, 50), (0, 50), (50, 50)] * 3:
        watch.see(member(1, depths[0]), member(2, depths[1]), seconds=20)
    assert watch.announced == []


def test_a_familys_alert_goes_on_where_the_last_sample_is_lost(judging):
    watch = judging(DEEP)
    watch.see(member(1, 50), member(2))
    watch.last = None
    watch.restart()
    watch.see(member(1, 50), member(2))
    assert (watch.announced, [*watch.last.firing_alerts]) == (["firing"], [member(1).id])


@pytest.mark.parametrize("restarts", [False, True])
def test_queues_that_become_a_family_and_part_again_get_no_all_clear(judging, restarts):
    watch = judging(DEEP)
    together = (member(1, 50), member(2, 60))
    apart = [replace(each, family=None) for each in together]
    for queue_stats, names in (
        (apart, {"jobs:1", "jobs:2"}),
        (together, {FAMILY}),
        (apart, {"jobs:1", "jobs:2"}),
    ):
        if restarts:
            watch.restart()
        watch.see(*queue_stats, seconds=100)
        assert {alert.queue for alert in watch.deck.store.alerts.open()} == names
    assert watch.announced == ["firing", "firing", "merged", "firing"]


def test_a_mute_of_one_member_does_not_silence_the_others(judging):
    watch = judging(DEEP)
    watch.deck.store.alerts.mute(for_glob("jobs:1", None, watch.now + 9000, "ada"))
    watch.see(member(1, 900), member(2), seconds=30)
    assert watch.announced == []
    watch.see(member(1, 900), member(2, 50), seconds=30)
    assert [each.headline for each in watch.news] == [
        "jobs:* on default: 1 of 2 queues, jobs:2: 50 waiting, limit 10"
    ]


def test_a_member_that_was_announced_and_then_muted_does_not_hide_the_next(judging):
    watch = judging(DEEP)
    watch.see(member(1, 900), member(2))
    watch.deck.store.alerts.mute(Mute(watch.client.id + member(1).id, watch.now + 9000, "ada"))
    watch.see(member(1, 900), member(2), seconds=30)
    watch.see(member(1, 900), member(2, 50), seconds=30)
    assert watch.announced == ["firing", "firing"]


def test_a_members_name_cannot_act_in_a_chat(judging):
    watch = judging(DEEP)
    watch.see(member("<!channel>\n@all", 50))
    assert not any(text in watch.news[0].headline for text in ("<!", "@a", "\n"))


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_to_rules_and_families_a_backlog_that_stays_never_resolves(judging, seed):
    watch, random, rule = judging(), Random(seed), None
    queue_stats = [member(number, 50, stalled=400) for number in range(4)]
    for _ in range(80):
        number = random.randrange(len(queue_stats))
        match random.randrange(6):
            case 0:
                terms = random.choice([{"stalled_for": "1m"}, {"stalled_for": "1h"}, {"depth_above": "9"}])
                rule = watch.save(rule, queue=random.choice(["*", "jobs:1"]), **terms)
            case 1 if rule:
                rule = watch.deck.alerts.delete_rule(rule, "ada")
            case 2 | 3:
                queue_stats[number] = replace(queue_stats[number], family=random.choice([None, FAMILY, "j*"]))
            case 4:
                queue_stats[number] = replace(queue_stats[number], use=random.choice([*KeyUse, KeyUse.QUEUE]))
            case 5:
                watch.restart()
        watch.see(*queue_stats, seconds=random.choice([10, 10, 70]))
        by_id = watch.last.by_id
        broken = {
            (by_id[id].family or by_id[id].name, key)
            for id, keys in watch.last.firing_alerts.items()
            for key in keys
        }
        alerts = watch.deck.store.alerts.open()
        assert {(alert.queue, alert.rule_id) for alert in alerts} == broken
        assert all(alert.announced_at for alert in alerts)
    assert "resolved" not in watch.announced
