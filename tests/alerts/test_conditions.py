"""The config, the classes, the form and the manual know the same conditions."""

from pathlib import Path

import pytest

from queues.alerts.conditions import KINDS
from queues.config.alerts import CONDITIONS
from tests.support.judging import POLL, queue

BROKEN_BY = {
    "depth_above": (9, {"waiting": 10}),
    "dead_above": (9, {"dead": 10}),
    "oldest_above": ("1m", {"waiting": 1, "oldest": 61}),
    "stalled_for": ("1m", {"waiting": 1, "stalled": 60}),
    "held_above": ("1m", {"active": 1, "held": 61}),
    "overdue_above": ("1m", {"delayed": 1, "overdue_for": 61}),
    "no_workers": (True, {"workers": 0}),
    "worker_gone": (True, {"active": 1, "stranded": 1}),
}
"""A limit, and the least that breaks it. Growth takes a history, and has tests of its own."""
ON_TYPES = ("failure_rate_above", "run_time_above", "wait_above")
"""These are tested in test_job_types.py."""


def test_every_key_of_the_config_has_a_class_and_a_row_in_the_manual():
    assert KINDS.keys() == CONDITIONS.keys() == {*BROKEN_BY, "growing_for", *ON_TYPES}
    manual = (Path(__file__).parents[2] / "docs/alerts.md").read_text()
    assert [key for key in CONDITIONS if f"`{key}`" not in manual] == []


@pytest.mark.parametrize("key", BROKEN_BY)
def test_each_condition_fires_on_a_queue_that_has_no_other_trouble(judging, key):
    (limit, figures), watch = BROKEN_BY[key], judging()
    watch.save(built_in_off=["all"], **{key: limit})
    watch.see(queue(), seconds=2 * POLL)
    assert watch.announced == []
    watch.see(queue(**figures))
    assert watch.announced == ["firing"]


def test_the_form_asks_for_every_condition_and_shows_what_was_saved(client, deck):
    typed = {key: each.example or "true" for key, each in CONDITIONS.items()}
    client.post("/alerts/rule", data={"queue": "mail", **typed})
    (rule,) = deck.alerts.rules()
    assert {each.key for each in rule.conditions} == CONDITIONS.keys()
    form = client.get("/alerts/rule", query_string={"id": rule.id}).text
    for key, each in CONDITIONS.items():
        checked = " checked" if each.type == "checkbox" else ""
        assert f'type="{each.type}" name="{key}" value="{typed[key]}"{checked}' in form
