"""A row's recent backlog, or its runs, as a small picture."""

from collections.abc import Sequence
from itertools import groupby

from markupsafe import Markup

WIDTH, HEIGHT = 120, 24
LEAST_SCALE = 20
"""So that a queue that goes between 0 and 2 does not look like a mountain range."""


def sparkline(values: Sequence[float | None], least_scale: float = LEAST_SCALE) -> Markup:
    top = max([least_scale, *filter(None, values)])
    step, line, area = WIDTH / max(1, len(values) - 1), "", ""
    for known, group in groupby(enumerate(values), lambda pair: pair[1] is not None):
        if known:
            run = [
                (round(at * step), HEIGHT - 1 - int((HEIGHT - 3) * (value or 0) / top)) for at, value in group
            ]
            path = " ".join(f"{x},{y}" for x, y in run)
            line += f"M{path}h0"
            area += f"M{run[0][0]},{HEIGHT} {path} {run[-1][0]},{HEIGHT}z"
    return Markup(
        f'<svg class="spark" viewBox="-1 0 {WIDTH + 2} {HEIGHT}" aria-hidden="true">'
        f'<path d="{area}"/><path d="{line}"/></svg>'
    )
