"""From a source's batch to the store: histograms, types, masking, times and gaps."""

import json
import random
from math import ceil, nan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from queues.errors import StoreFailed
from queues.messages.mask import MASK
from queues.model.histogram import Histogram
from queues.model.run import OTHER_TYPES, RunGap
from queues.monitor.runs.masking import PREVIEW_CHARS
from queues.monitor.runs.type_names import MOST_TYPES
from tests.frameworks.drivers.bull_runs import TypedBullMQ, job
from tests.support.runs import counted, figures, gaps, record, run_of, stored_runs, total

SECRET = "s3cr3t-Value-9917"
NOW = 1_800_000_000


@pytest.fixture
def mail(deck, clock):
    clock.set(NOW)
    return deck.catalog.find("mail")


@given(
    st.lists(st.floats(0.001, 1e6), min_size=1, max_size=60),
    st.integers(0, 60),
    st.sampled_from([50, 95, 99]),
)
def test_a_percentile_of_merged_and_stored_histograms_is_within_3_percent(durations, split, percent):
    first, second = Histogram(), Histogram()
    for at, seconds in enumerate(durations):
        (first if at < split else second).add(seconds)
    first.merge(Histogram.unpack(second.pack()))
    true = sorted(durations)[ceil(len(durations) * percent / 100 - 1e-9) - 1]
    assert first.percentile(percent) == pytest.approx(true, rel=0.03) and first.count == len(durations)


def test_ids_in_names_are_folded_and_can_still_be_found(deck, mail):
    names = [
        "invoice-48211",
        "invoice-7b0c2f1e-8f0a-4c55-9d1e-0a1b2c3d4e5f",
        "sync:ann@example.com",
        "report 2026-12-31T10:00:00Z",
        *(kept := ["report_v2", "step_1", "sha256", "Billing::S3Upload2024Job", "app.tasks.decade_facade"]),
    ]
    record(deck, mail, [run_of(mail, name, NOW) for name in names])
    assert {name for _, name in figures(deck)} == {"invoice-*", "sync:*", "report *", *kept}
    assert len(stored_runs(deck, text="invoice-48211")) == 1


def test_names_without_end_fill_a_bounded_number_of_types_and_leave_room_for_a_real_one(deck, mail):
    chance = random.Random(1)
    names = ["greet " + "".join(chance.choices("abcdefgh", k=9)) for _ in range(1000)]
    names += [f"page-{number}" for number in range(200)] + ["render"] * 50
    record(deck, mail, [run_of(mail, name, NOW) for name in names])
    runs = {name: each.runs for (_, name), each in figures(deck).items()}
    assert len(runs) <= MOST_TYPES and sum(runs.values()) == len(names)
    assert runs[OTHER_TYPES] > 700 and runs["render"] > 40 and runs["page-*"] > 190


@pytest.mark.parametrize(
    "fields",
    [
        {"data": {"password": SECRET}, "error": f"Refused: {SECRET}", "result": [SECRET]},
        {"data": f"('ann',) {{'api_key': '{SECRET}'}}", "error": f"Traceback\nKeyError: '{SECRET}'"},
        {"data": {"note": "x" * 5000, "token": SECRET}, "error": SECRET, "id": SECRET},
        {"data": json.dumps({"secret": SECRET}), "result": f"used {SECRET}"},
        {"type": "reset_password", "data": ["ann", "Zk81hQ2mP0xT7vLs93Ab" + SECRET]},
        {"type": f"rotate:token:Zk81hQ2mP0x{SECRET}"},
        {"type": f"hook redis://:{SECRET}@localhost/0"},
        {"type": f"call Bearer {SECRET}"},
        {"data": json.loads("[" * 200 + f'{{"password": "{SECRET}"}}' + "]" * 200), "error": SECRET},
    ],
)
def test_no_secret_of_a_run_reaches_the_store(deck, mail, fields):
    record(deck, mail, [run_of(mail, **{"type": "send", "at": NOW} | fields)])
    [run] = stored_runs(deck)
    assert SECRET not in f"{run} {figures(deck)}" and len(run.preview or "") <= PREVIEW_CHARS + 1
    assert MASK in f"{run} {figures(deck)}"


def test_a_type_hides_a_secret_that_its_name_holds_and_keeps_a_name_that_only_mentions_one(deck, mail):
    kept = ["password:reset", "token:refresh", "Send password reset email", "refresh token (daily)"]
    record(deck, mail, [run_of(mail, name, NOW) for name in (*kept, "login password=hunter")])
    assert {name for _, name in figures(deck)} == {*kept, f"login password={MASK}"}


def test_times_that_cannot_be_true_are_left_out(deck, mail):
    runs = [
        run_of(mail, "send", NOW + 20, run_seconds=1, wait_seconds=-0.2),
        run_of(mail, "send", NOW, run_seconds=nan, wait_seconds=-90),
        run_of(mail, "send", NOW + 4000),
        run_of(mail, "send", nan),
    ]
    record(deck, mail, runs)
    assert (total(deck).runs, total(deck).run_time.count, total(deck).wait.percentile(99)) == (2, 1, 0)
    assert {run.ended_at for run in stored_runs(deck)} == {NOW} and gaps(deck)
    progress = deck.store.run_sources.progress(deck.catalog.clients["default"].id)
    assert progress.skipped == {mail.layout: {"from a skewed clock": 2}}


def test_with_keep_runs_of_0_only_the_figures_are_kept(open_deck, mail):
    deck = open_deck(keep_runs="0s")
    record(deck, mail, [run_of(mail, "send", NOW, data="private")])
    assert (total(deck).runs, stored_runs(deck)) == (1, [])


def test_gaps_that_follow_each_other_closely_are_one(deck, mail):
    for start in (100, 110, 150, 400):
        record(deck, mail, gaps=[RunGap(mail.id, NOW - 1000 + start, NOW - 1000 + start + 5)])
    assert [(gap.start - NOW, gap.end - NOW) for gap in gaps(deck)] == [(-900, -845), (-600, -595)]


def test_runs_are_counted_once_although_a_save_fails_and_two_decks_record(server, open_deck, background):
    driver = TypedBullMQ(server)
    driver.add("jobs", [job("mail")] * 10)
    deck, other = background.start(open_deck("")), open_deck("")
    background.until(lambda: total(deck).arrived == 10)
    driver.finish("jobs")
    save_gaps, failures = deck.store.run_sources.save_gaps, []

    def fail(*arguments):
        failures.append(1)
        raise StoreFailed("full")

    deck.store.run_sources.save_gaps = fail
    background.until(lambda: len(failures) >= 2)
    assert total(deck).runs == 0
    deck.store.run_sources.save_gaps = save_gaps
    background.until(lambda: total(deck).runs == 10)

    # The other deck records while the first still takes itself for the leader.
    driver.add("jobs", [job("mail")] * 5)
    driver.finish("jobs")
    other.monitor.servers["default"].leadership._held_until = float("inf")
    next(loop for loop in other.loops if loop.name.startswith("runs")).turn()
    assert total(deck).runs == 15
    background.stays(lambda: counted(deck) == driver.counted(), 6)
