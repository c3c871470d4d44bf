"""The panels and lines of a queue's chart, as static/js/chart.js reads them."""

from dataclasses import asdict
from typing import Any

from queues.model.measures import STORED_MEASURES, ChartPanel, Unit

_HEIGHTS = {ChartPanel.DEPTH: 5, ChartPanel.FLOW: 4}
_USUAL_HEIGHT = 2.5
"""Heights are relative to each other."""
_SUFFIXES = {Unit.PER_MINUTE: "/min", Unit.AGE: " s"}


def chart_panels() -> list[dict[str, Any]]:
    return [{"weight": _HEIGHTS.get(panel, _USUAL_HEIGHT), "lines": _lines(panel)} for panel in ChartPanel]


def _lines(panel: ChartPanel) -> list[dict[str, Any]]:
    lines = []
    for measure in STORED_MEASURES:
        if measure.chart and measure.chart.panel is panel:
            options = {name: value for name, value in asdict(measure.chart).items() if name != "panel"}
            lines.append({"field": measure.api, "unit": _SUFFIXES.get(measure.unit, ""), **options})
    return lines
