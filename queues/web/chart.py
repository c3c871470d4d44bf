"""The panels and lines of a queue's and a job type's chart, as static/js/chart.js reads them."""

from dataclasses import asdict
from typing import Any

from queues.model.measures import STORED_MEASURES, ChartPanel, Unit

_HEIGHTS = {ChartPanel.DEPTH: 5, ChartPanel.FLOW: 4}
_USUAL_HEIGHT = 2.5
"""Heights are relative to each other."""
_SUFFIXES = {Unit.PER_MINUTE: "/min", Unit.AGE: " s"}

_RATE = {"unit": "/min", "dotted_by": "is_lower_bound"}
_MEDIAN = {"is_time": True, "colour": "accent"}
_P95 = {"is_time": True, "colour": "warn", "style": "dashed"}
JOB_PANELS = [
    {
        "weight": 4,
        "lines": [
            {"field": "runs_per_minute", "label": "Runs", "colour": "accent", "style": "filled", **_RATE},
            {
                "field": "failures_per_minute",
                "label": "Failures",
                "colour": "bad",
                "hidden_if_zero": True,
                **_RATE,
            },
        ],
    },
    {
        "weight": 4,
        "lines": [
            {"field": "run_p50", "label": "Run, median", **_MEDIAN},
            {"field": "run_p95", "label": "Run, p95", **_P95},
        ],
    },
    {
        "weight": 3,
        "lines": [
            {"field": "wait_p50", "label": "Wait, median", **_MEDIAN},
            {"field": "wait_p95", "label": "Wait, p95", **_P95},
        ],
    },
]


def chart_panels() -> list[dict[str, Any]]:
    return [{"weight": _HEIGHTS.get(panel, _USUAL_HEIGHT), "lines": _lines(panel)} for panel in ChartPanel]


def _lines(panel: ChartPanel) -> list[dict[str, Any]]:
    lines = []
    for measure in STORED_MEASURES:
        if measure.chart and measure.chart.panel is panel:
            options = {name: value for name, value in asdict(measure.chart).items() if name != "panel"}
            lines.append({"field": measure.api, "unit": _SUFFIXES.get(measure.unit, ""), **options})
    return lines
