import pytest

from queues.alerts.preview import preview
from queues.config.alerts import AlertConfig
from queues.model.sample import Flow, Sample
from queues.monitor.history_writer import HistoryWriter
from queues.monitor.overview import Overview
from tests.support.judging import queue


@pytest.fixture
def previewed(deck):
    def run(stats, seconds, latest=None, **terms):
        """The queue has had these stats for `seconds`."""
        now, writer = deck.clock.now(), HistoryWriter(deck.store.history, deck.catalog.clients["default"].id)
        for ago in range(seconds, 0, -10):
            writer.note(Sample(now - ago, now - ago, (stats,)))
        writer.flush()
        overview = Overview({"default": Sample(now, now, (latest or stats,))})
        config = AlertConfig.model_validate({"queue": "mail", **terms})
        found = preview(config, deck.catalog, overview, deck.monitor.history, now)
        return "cannot tell" if found.untold else len(found.firings)

    return run


@pytest.mark.parametrize(
    ("stats", "answer"),
    [
        (queue(waiting=5, workers=0), 1),
        (queue(waiting=5, workers=2), 0),
        (queue(waiting=5, workers=0, flow=Flow(9, 9)), 0),
        (queue(waiting=5), "cannot tell"),
        (queue(waiting=5, workers=0, paused=True), "cannot tell"),
    ],
)
def test_no_workers_is_replayed_from_the_workers_in_history(previewed, stats, answer):
    assert previewed(stats, 300, no_workers=True, **{"for": "1m"}) == answer


@pytest.mark.parametrize(
    ("seconds", "terms"),
    [
        (0, {"depth_above": 100}),
        (300, {"depth_above": 1, "for": "1h"}),
        (300, {"stalled_for": "1h"}),
        (300, {"growing_for": "10m"}),
        (300, {"growing_for": "10s"}),
    ],
)
def test_too_little_history_cannot_tell(previewed, seconds, terms):
    assert previewed(queue(waiting=5), seconds, **terms) == "cannot tell"


def test_a_rule_that_is_broken_now_would_fire_with_no_history(previewed):
    assert previewed(queue(waiting=5), 0, depth_above=1) == 1


@pytest.mark.parametrize(("limit", "answer"), [(500, 1), (5000, "cannot tell")])
def test_a_lower_bound_in_history_tells_only_above_the_limit(previewed, limit, answer):
    stream = queue(waiting=1000, backlog_is_lower_bound=True)
    stream.counts.pop("delayed")
    assert previewed(stream, 300, depth_above=limit) == answer


@pytest.mark.parametrize("terms", [{"held_above": "30m"}, {"overdue_above": "15m"}])
def test_held_and_overdue_messages_are_replayed(previewed, terms):
    assert previewed(queue(active=1, held=9000, delayed=1, overdue_for=9000), 100, queue(), **terms) == 1
