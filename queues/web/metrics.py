"""Prometheus metrics. They come from the stored sample, so every worker gives the same ones."""

import time
from collections.abc import Iterator

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from queues.monitor.overview import Overview
from queues.web.context import deck

QUEUE = ["server", "queue", "layout"]

blueprint = Blueprint("metrics", __name__)


@blueprint.get("/metrics")
def metrics() -> Response:
    return Response(
        generate_latest(_Metrics(deck().monitor.overview())), content_type=CONTENT_TYPE_PLAIN_0_0_4
    )


class _Metrics(Collector):
    """What is unknown is left out, and never given as 0."""

    def __init__(self, overview: Overview) -> None:
        self._samples = overview.samples

    def collect(self) -> Iterator[Gauge]:
        yield from self._servers()
        messages = Gauge("qdeck_queue_messages", "Messages in a state.", labels=[*QUEUE, "state"])
        oldest = Gauge(
            "qdeck_queue_oldest_age_seconds", "Age of the next message; may be a lower bound.", labels=QUEUE
        )
        firing = Gauge("qdeck_queue_alerts_firing", "qdeck's own alerts that are firing.", labels=QUEUE)
        for sample in self._samples.values():
            for reading in () if sample.error else sample.readings:
                labels = [reading.server, reading.name, reading.layout]
                for state, count in reading.counts.items():
                    messages.add_metric([*labels, state.value], count)
                if reading.trend and reading.trend.oldest is not None:
                    oldest.add_metric(labels, reading.trend.oldest)
                # A reading has no trend if it failed, or if the store did. Then no rule has judged it.
                if (concerns := sample.concerns.get(reading.id, ())) or reading.trend:
                    firing.add_metric(labels, len(concerns))
        yield from (messages, oldest, firing)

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
                max(0, time.time() - (sample.at if sample.recorded_at is None else sample.recorded_at)),
            )
            if sample.error:
                continue
            took.add_metric([name], sample.took)
            if sample.vitals:
                used.add_metric([name], sample.vitals.used)
                if sample.vitals.limit:
                    limit.add_metric([name], sample.vitals.limit)
        yield from (up, age, took, used, limit)
