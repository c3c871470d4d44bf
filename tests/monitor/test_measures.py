"""Each measure reaches history, the API, the metrics and the chart as it is declared."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from queues.model.measures import LIVE_MEASURES, MEASURES, STORED_MEASURES, Merge, Unit
from queues.model.queue import State
from queues.model.sample import Deaths, Flow, Trend
from queues.monitor.history import History
from queues.monitor.history_writer import HistoryWriter, point_of
from queues.store.history import TIERS
from tests.support import series
from tests.support.staged import SELDOM, stage

START = 1_800_000_000
DOCS = Path(__file__).parents[2] / "docs"


def with_every_measure(scale=1, **more):
    """Every measure has a value of its own, and a larger one at a larger scale."""
    trend = Trend(
        backlog=50 * scale,
        shift=3 * scale,
        rate=7.5 * scale,
        oldest=600 * scale,
        stalled=500 * scale,
        held=400 * scale,
        overdue_for=300 * scale,
        flow=Flow(120.5 * scale, 90.5 * scale, lower_bound=scale > 1),
    )
    counts = {State.WAITING: 11 * scale, State.DELAYED: 12 * scale, State.ACTIVE: 13 * scale}
    return replace(
        series.stats(51 * scale, backlog_is_lower_bound=True),
        counts=counts | {State.DEAD: 14 * scale},
        trend=trend,
        deaths=Deaths(rate=2.5 * scale),
        workers=4 * scale,
        overdue=5 * scale,
        stranded=6 * scale,
        **more,
    )


def test_the_stats_of_these_tests_give_every_measure_a_value_that_varies():
    low, high = with_every_measure(), with_every_measure(2)
    assert [name for name, each in MEASURES.items() if not each.read(low) < each.read(high)] == []


def test_history_keeps_every_stored_measure_in_every_tier_and_merges_it_as_declared(deck):
    low, high = with_every_measure(), with_every_measure(2)
    # The first writer merges samples in memory. The second's row is merged with that one by the store.
    for samples in ([low, high, low], [low]):
        writer = HistoryWriter(deck.store.history, "server")
        for second, stats in enumerate(samples):
            writer.note(series.sample(START + second, stats))
        writer.flush()
    expected = {each.name: each.read(low if each.merge is Merge.LOWEST else high) for each in STORED_MEASURES}
    for kept in TIERS.values():
        (point,) = History(deck.store.history, 2).past("server", low.id, kept, START + 5)
        assert {name: getattr(point, name) for name in expected} == expected


@pytest.mark.parametrize(
    "change",
    [{"workers": 9}, {"deaths": Deaths(rate=9)}, {"trend": replace(with_every_measure().trend, held=9000)}],
    ids=["count", "rate", "age"],
)
def test_a_change_in_one_measure_alone_reaches_history(deck, change):
    before = with_every_measure()
    after, writer = replace(before, **change), HistoryWriter(deck.store.history, "server")
    writer.note(series.sample(START + 9, before))
    writer.note(series.sample(START + 10, after))
    writer.flush()
    assert History(deck.store.history, 2).past("server", before.id, 60, START + 10) == [
        point_of(before, START),
        point_of(after, START + 10),
    ]


def test_the_api_the_metrics_and_the_chart_give_every_measure_that_names_them(open_client):
    client = open_client(poll=SELDOM)
    deck = client.application.extensions["deck"]
    stats = with_every_measure(2, id=deck.catalog.find("mail").id)
    stage(deck, [stats])
    (queue,) = client.get("/api/v1/queues").json["queues"]
    point = client.get("/api/v1/history?queue=mail").json["points"][-1]
    families = text_string_to_metric_families(client.get("/metrics").text)
    gauges = {each.name: each.samples[0].value for each in families if each.samples}
    panels = json.loads(re.search("data-panels='(.*?)'", client.get("/queue?queue=mail").text)[1])
    lines = {line["label"]: line for panel in panels for line in panel["lines"]}
    for measure in MEASURES.values():
        value = measure.read(stats)
        if measure.api and not measure.history_only:
            assert queue[measure.api] == value
        if measure.api and measure in STORED_MEASURES:
            assert point[measure.api] == value
        if measure.metric:
            per = 60 if measure.unit is Unit.PER_MINUTE else 1
            assert gauges[f"qdeck_queue_{measure.metric}"] == value / per
        if measure.chart:
            line = lines[measure.chart.label]
            assert point[line["field"]] == value
            assert {line["dotted_by"], line["hidden_by"]} <= {None, *point}


def test_no_name_is_used_twice_and_the_manual_lists_every_metric():
    assert len(MEASURES) == len(STORED_MEASURES) + len(LIVE_MEASURES)
    fields = [each.api for each in MEASURES.values() if each.api]
    metrics = [each.metric for each in MEASURES.values() if each.metric]
    assert (len(set(fields)), len(set(metrics))) == (len(fields), len(metrics))
    manual = (DOCS / "alerts.md").read_text()
    assert [name for name in metrics if f"`qdeck_queue_{name}`" not in manual] == []
