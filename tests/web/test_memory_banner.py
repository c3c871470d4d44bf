"""The banner about a server's memory is a sentence for as long as its alert is open."""

import re

import pytest

from queues.model.sample import FiringAlert, Sample, Vitals


@pytest.mark.parametrize(
    ("used", "sentence"),
    [(95, r"is short of memory: it uses 95\.0 MB"), (50, r"was short of memory, and now uses 50\.0 MB")],
)
def test_it_gives_the_present_figures_above_the_limit_and_below(open_app, used, sentence):
    vitals = Vitals("Redis 7", used * 10**6, 10**8, "noeviction", 0, 0, False, False)
    sample = Sample(
        1, 1, (), vitals=vitals, firing_alerts={"": {"memory": FiringAlert("recovering from: memory", 1)}}
    )
    app = open_app()
    with app.test_request_context():
        page = '{% from "macros.html" import server_banner %}{{ server_banner(sample) }}'
        banner = app.jinja_env.from_string(page).render(sample=sample)
    assert re.search(f"Redis {sentence}", banner)
