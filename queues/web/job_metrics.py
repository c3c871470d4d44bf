"""Prometheus counters and histograms for each job type. They are stored, so they outlast a restart."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

from queues.model.histogram import Histogram
from queues.model.run import JobType, RunFigures, RunOutcome

BOUNDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)
_BOUND_LABELS = [*(str(float(bound)) for bound in BOUNDS), "+Inf"]
_LABELS = ("server", "layout", "queue", "type")


def job_metrics(types: Iterable[tuple[str, JobType, RunFigures]]) -> list[Metric]:
    """An unknown queue or type has an empty label, which Prometheus takes for none."""
    by_labels: dict[tuple[str, ...], RunFigures] = defaultdict(RunFigures)
    for server, job_type, figures in types:
        by_labels[server, job_type.layout, job_type.queue or "", job_type.name].merge(figures)
    runs = CounterMetricFamily("qdeck_job_runs", "Attempts that have ended.", labels=(*_LABELS, "outcome"))
    run_time = HistogramMetricFamily("qdeck_job_run_seconds", "How long attempts ran.", labels=_LABELS)
    wait = HistogramMetricFamily("qdeck_job_wait_seconds", "How long attempts waited.", labels=_LABELS)
    for labels, figures in by_labels.items():
        for outcome in RunOutcome if figures.judged else ():
            runs.add_metric((*labels, outcome.value), getattr(figures, outcome.value))
        if figures.unknown:
            runs.add_metric((*labels, "unknown"), figures.unknown)
        for family, histogram in ((run_time, figures.run_time), (wait, figures.wait)):
            if histogram.buckets:
                family.add_metric(labels, _buckets(histogram), histogram.seconds)
    return [runs, run_time, wait]


def _buckets(histogram: Histogram) -> list[tuple[str, float]]:
    counts = [0] * len(_BOUND_LABELS)
    for seconds, count in histogram.durations():
        counts[bisect_left(BOUNDS, seconds)] += count
    return list(zip(_BOUND_LABELS, accumulate(counts), strict=True))
