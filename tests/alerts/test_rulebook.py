import pytest

from queues.alerts.rules import BUILT_IN
from queues.config.alerts import BUILT_IN_NAMES, AlertConfig
from queues.model.queue import KeyUse
from tests.support.judging import member, queue

RULE = '[[alert]]\nqueue = "*"\n'
EVERYTHING_WRONG = {
    "waiting": 50,
    "stalled": 400,
    "dead": 3,
    "new_dead": 3,
    "workers": 0,
    "active": 1,
    "held": 86400,
    "delayed": 5,
    "overdue_for": 7200,
}
ALL_BUT_GROWTH = {"stalled", "new-dead", "no-workers", "held", "overdue"}


def built_in_firing(watch, **more):
    watch.see(queue(**EVERYTHING_WRONG, **more), seconds=70)
    return set(watch.firing) & set(BUILT_IN_NAMES)


def test_the_config_knows_each_built_in_rule_by_name():
    assert tuple(rule.id for rule in BUILT_IN) == BUILT_IN_NAMES


@pytest.mark.parametrize(
    ("lines", "gone"),
    [
        ("depth_above = 1000", set()),
        ("depth_above = 1000\nnotify = []", set()),
        ('oldest_above = "1h"', set()),
        ('stalled_for = "1h"', {"stalled"}),
        ('stalled_for = "1m"\ndepth_above = 1000', {"stalled"}),
        ("dead_above = 100", {"new-dead"}),
        ('no_workers = true\nfor = "1h"', {"no-workers"}),
        ('held_above = "2d"', {"held"}),
        ('overdue_above = "2d"', {"overdue"}),
        ('stalled_for = "1h"\nno_workers = true', set()),
        ("dead_above = 0\ndepth_above = 1000", set()),
        ('built_in_off = ["held", "stalled"]', {"held", "stalled"}),
        ('built_in_off = "all"', ALL_BUT_GROWTH),
        ('depth_above = 1000\nbuilt_in_off = ["all"]', ALL_BUT_GROWTH),
    ],
)
def test_a_rule_ends_only_the_built_in_rule_of_its_kind_and_those_that_it_turns_off(judging, lines, gone):
    assert built_in_firing(judging(RULE + lines)) == ALL_BUT_GROWTH - gone


def test_a_rule_leaves_the_queues_that_it_does_not_name_alone(judging):
    assert built_in_firing(judging('[[alert]]\nqueue = "sms"\nbuilt_in_off = "all"')) == ALL_BUT_GROWTH


def test_a_rule_from_the_browser_turns_built_in_rules_off_and_on_again(judging):
    watch = judging()
    id = watch.save(built_in_off=["all"])
    assert built_in_firing(watch) == set()
    watch.deck.alerts.delete_rule(id, "ada")
    assert built_in_firing(watch) == ALL_BUT_GROWTH


def test_a_key_that_may_be_no_queue_gets_the_users_rules_but_no_page_for_standing_still(judging):
    watch = judging(RULE + "depth_above = 10")
    assert built_in_firing(watch, use=KeyUse.UNSURE) == set()
    assert len(watch.firing) == 1


def test_a_rule_names_a_family_by_its_pattern_even_where_that_is_no_good_glob(judging):
    watch = judging('[[alert]]\nqueue = "jobs[eu]:*"\ndepth_above = 10')
    watch.see(queue("jobs[eu]:1", 50, family="jobs[eu]:*"), member(1, 50))
    assert [alert.queue for alert in watch.deck.store.alerts.open()] == ["jobs[eu]:*"]


def test_entries_with_the_same_conditions_keep_the_routes_of_both(judging):
    routes = '[notify]\nroutes.pager = ["json://127.0.0.1"]\n'
    watch = judging(f'{RULE}depth_above = 1\n{RULE}depth_above = 1\nnotify = ["pager"]\n{routes}')
    assert [rule.routes for rule in watch.deck.alerts.rules()] == [["default", "pager"]]


def test_a_rule_of_the_file_keeps_the_id_that_released_stores_know_it_by():
    terms = {"queue": "mail", "depth_above": 10, "no_workers": True, "for": "1m"}
    assert AlertConfig.model_validate(terms).fingerprint == "db387d75f42f3b6f"
    assert AlertConfig.model_validate(terms | {"built_in_off": "all"}).fingerprint == "db387d75f42f3b6f"
