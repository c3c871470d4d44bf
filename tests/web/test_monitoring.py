"""Flow, health and families in the API, the metrics and the overview."""

import time
from datetime import datetime, timedelta, timezone

import pytest
from prometheus_client.parser import text_string_to_metric_families

from queues.model.measures import Point
from queues.store.history import DAY, series_of
from tests.support.staged import SELDOM, flowing, stage, tenants

READINGS = [
    flowing("exact", 50, 120, 60, dead_rate=6, pop="right"),
    flowing("fast", 2, 120, 120, bound=True),
    flowing("empty", 0, bound=True),
    flowing("stream", 1001, counts={}, backlog_is_lower_bound=True),
    *tenants(3),
]


@pytest.fixture
def client(open_client):
    return open_client(poll=SELDOM, discover=False)


@pytest.fixture
def deck(client):
    return client.application.extensions["deck"]


def queues(client, **query):
    return {each["name"]: each for each in client.get("/api/v1/queues", query_string=query).json["queues"]}


def test_the_api_gives_flow_and_health_worst_first(client, deck):
    stage(deck, READINGS, ["jobs:tenant:2"])
    listed = queues(client)
    fields = ("in_per_minute", "out_per_minute", "flow_is_lower_bound", "dead_per_minute", "pop")
    assert [[listed[name][field] for field in fields] for name in ("exact", "fast", "empty")] == [
        [120, 60, False, 6, "right"],
        [120, 120, True, None, None],
        [None, None, True, None, None],
    ]
    assert (listed["stream"]["counts"]["waiting"], listed["stream"]["waiting_at_least"]) == (None, 1001)
    worst = next(iter(listed.values()))
    assert (worst["name"], worst["family"]) == ("jobs:tenant:2", "jobs:tenant:*")
    assert list(queues(client, health="critical")) == ["jobs:tenant:2"]
    assert queues(client, queue="e*").keys() == {"exact", "empty"}
    assert "'critical'" in client.get("/api/v1/queues?health=bad").json["error"]


def test_the_metrics_give_rates_a_second_and_leave_out_those_that_were_not_seen(client, deck):
    stage(deck, READINGS, ["jobs:tenant:2"])
    samples = [
        each
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for each in family.samples
    ]

    def of(queue):
        return {each.name[12:]: each for each in samples if each.labels.get("queue") == queue}

    rates = ("in_per_second", "out_per_second", "dead_per_second", "flow_is_lower_bound")
    assert [of("exact")[name].value for name in rates] == [2, 1, 0.1, 0]
    assert {name: each.value for name, each in of("empty").items() if name in rates} == {
        "flow_is_lower_bound": 1
    }
    labels = of("jobs:tenant:2")["health"].labels
    assert (labels["level"], labels["family"]) == ("critical", "jobs:tenant:*")


def test_the_overview_shows_bounds_as_bounds(client, deck):
    stage(deck, READINGS)
    for name, text in {
        "fast": "≥ 120/min",
        "empty": "none seen",
        "stream": "≥ 1,001",
        "exact": "+6/min",
    }.items():
        assert text in client.get(f"/?q={name}").text.split("<tbody")[1]
    assert "/min" not in client.get("/?q=empty").text


def test_the_overview_shows_how_far_discovery_has_got(client, deck):
    stage(deck, [], scanned=0.379)
    page = client.get("/").text
    assert "37% of the keys have been scanned" in page
    assert "No queues found" not in page
    stage(deck, READINGS, scanned=0.5)
    assert "so far; 50% of the keys scanned" in client.get("/").text


def history(client, query):
    return client.get(f"/api/v1/history?queue=mail&{query}")


def test_history_takes_from_and_to_and_gives_flow(client, deck):
    now = int(time.time()) // 3600 * 3600
    point = {"oldest": 9, "workers": 2, "inflow": 60, "outflow": 30, "flow_bound": 1, "dead_rate": 0.5}
    series = series_of(deck.catalog.clients["default"].id, deck.catalog.find("mail").id)
    deck.store.history.fill(series, now - 7200, lambda at: Point(at, 5, **point))
    start, end = now - 2 * DAY, now - 2 * DAY + 900
    answer = history(client, f"from={start}&to={end}").json
    assert (answer["step"], [each["at"] for each in answer["points"]]) == (
        300,
        list(range(start, end + 1, 300)),
    )
    assert answer["points"][0].items() >= {
        ("oldest_age_seconds", 9),
        ("workers", 2),
        ("in_per_minute", 60),
        ("out_per_minute", 30),
        ("flow_is_lower_bound", True),
        ("dead_per_minute", 0.5),
    }
    # The plus of the offset is not escaped, as in a URL that was typed.
    iso = datetime.fromtimestamp(start, timezone(timedelta(hours=9))).isoformat()
    for query in (f"from={iso}&to={end}", f"range=15m&to={end}"):
        assert history(client, query).json["points"] == answer["points"]
    assert len(history(client, "from=2001-09-10T00:00:00Z&to=2200-01-01T00:00:00Z").json["points"]) <= 723


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("from=soon", "from: is not a time"),
        ("to=nan", "to: is not a time"),
        ("from=1h&to=2h", "from: should be before to"),
        ("from=2200-01-01T00:00:00Z", "from: is in the future"),
        ("from=1h&range=1h", "either from or range"),
        ("form=1h", "did you mean 'from'?"),
    ],
)
def test_a_wrong_stretch_names_its_cause(client, query, cause):
    answer = history(client, query)
    assert answer.status_code == 400
    assert cause in answer.json["error"]
