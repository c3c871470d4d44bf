"""Prometheus metrics. They come from the stored sample, so every worker gives the same ones."""

from collections.abc import Iterator

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from queues.model.sample import Sample
from queues.monitor.overview import Overview, Row
from queues.web.context import deck

QUEUE_GAUGES = {
    "messages": "Messages in a state.",
    "waiting_at_least": "Waiting messages, where there are too many to count.",
    "oldest_age_seconds": "Age of the next message; may be a lower bound.",
    "alerts_firing": "qdeck's own alerts that are firing.",
    "in_per_second": "Arrivals of late, without qdeck's own moves.",
    "out_per_second": "Departures of late, without qdeck's own moves.",
    "flow_is_lower_bound": "1 if the queue turns over faster than it is polled.",
    "dead_per_second": "New dead letters of late.",
    "workers": "Live workers, where the framework records them.",
    "stranded_messages": "Active messages whose worker has gone.",
    "paused": "1 if the queue is paused.",
    "overdue_messages": "Delayed messages whose time has passed.",
    "overdue_age_seconds": "Time since the earliest delayed message fell due.",
    "held_age_seconds": "The longest that an active message has been held; may be a lower bound.",
    "health": "1 for the level that the queue has now.",
}

blueprint = Blueprint("metrics", __name__)


@blueprint.get("/metrics")
def metrics() -> Response:
    return Response(
        generate_latest(_Metrics(deck().monitor.overview())), content_type=CONTENT_TYPE_PLAIN_0_0_4
    )


class _Metrics(Collector):
    """What is unknown is left out, and never given as 0."""

    def __init__(self, overview: Overview) -> None:
        self._samples, self._rows = overview.samples, overview.rows

    def collect(self) -> Iterator[Gauge]:
        yield from self._servers()
        gauges = {name: Gauge(f"qdeck_queue_{name}", text) for name, text in QUEUE_GAUGES.items()}
        for row in self._rows:
            stats, sample = row.stats, self._samples[row.stats.server]
            if sample.error:
                continue
            labels = {"server": stats.server, "queue": stats.name, "layout": stats.layout}
            if stats.family:
                labels["family"] = stats.family
            for name, more, value in _figures(row, sample):
                gauges[name].add_sample(gauges[name].name, labels | more, value)
        yield from gauges.values()

    def _servers(self) -> Iterator[Gauge]:
        up = Gauge("qdeck_server_up", "Whether the latest sample is good and fresh.", labels=["server"])
        age = Gauge(
            "qdeck_sample_age_seconds", "The sampler's lag: time since its last try.", labels=["server"]
        )
        took = Gauge("qdeck_sample_duration_seconds", "How long the latest sample took.", labels=["server"])
        used = Gauge("qdeck_server_memory_bytes", "Memory that counts against maxmemory.", labels=["server"])
        limit = Gauge("qdeck_server_maxmemory_bytes", "maxmemory, where it is set.", labels=["server"])
        for name, sample in self._samples.items():
            up.add_metric([name], 0 if sample.error else 1)
            age.add_metric(
                [name],
                max(
                    0, deck().clock.now() - (sample.at if sample.recorded_at is None else sample.recorded_at)
                ),
            )
            if sample.error:
                continue
            took.add_metric([name], sample.took)
            if sample.vitals:
                used.add_metric([name], sample.vitals.used)
                if sample.vitals.limit:
                    limit.add_metric([name], sample.vitals.limit)
        yield from (up, age, took, used, limit)


def _figures(row: Row, sample: Sample) -> Iterator[tuple[str, dict[str, str], float]]:
    """Each is a gauge's name, its further labels and its value."""
    stats, trend = row.stats, row.stats.trend
    yield "health", {"level": row.health.level.value}, 1
    for state, count in stats.counts.items():
        yield "messages", {"state": state.value}, count
    if stats.backlog_is_lower_bound and stats.backlog is not None:
        yield "waiting_at_least", {}, stats.backlog
    known = {
        "workers": stats.workers,
        "stranded_messages": None if stats.workers is None and not stats.stranded else stats.stranded,
        "paused": None if stats.error else stats.paused,
        "overdue_messages": stats.overdue,
        "oldest_age_seconds": trend.oldest if trend else None,
        "overdue_age_seconds": trend.overdue_for if trend else None,
        "held_age_seconds": trend.held if trend else None,
    }
    yield from ((name, {}, value) for name, value in known.items() if value is not None)
    # A reading has no trend if it failed, or if the store did. Then no rule has judged it.
    if (concerns := sample.concerns.get(stats.id, ())) or trend:
        yield "alerts_firing", {}, len(concerns)
    if trend and trend.flow:
        yield "flow_is_lower_bound", {}, trend.flow.lower_bound
        if not trend.flow.unseen:
            yield "in_per_second", {}, trend.flow.inflow / 60
            yield "out_per_second", {}, trend.flow.outflow / 60
    if stats.deaths and stats.deaths.rate is not None:
        yield "dead_per_second", {}, stats.deaths.rate / 60
