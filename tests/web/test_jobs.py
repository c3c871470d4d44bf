import html
import re

import pytest
import rq
from prometheus_client.parser import text_string_to_metric_families
from rq.timeouts import TimerDeathPenalty

from queues.model.run import NO_QUEUE, NO_TYPE, RunCount, RunCoverage, RunFigures, RunGap
from queues.monitor.runs.search import MOST_SIFTED, RunsQuery
from queues.monitor.runs.table import JobTypesQuery
from queues.monitor.time_range import TimeRange
from tests.support.job_traffic import POLL, Jobs, JobTraffic
from tests.support.runs import record, run_of
from tests.web.test_metrics import promtool

NOON = 1_800_014_400
"""It is the start of an hour."""


@pytest.fixture
def mail(deck, clock):
    """A queue whose runs have been recorded for two hours."""
    clock.set(NOON - 7200)
    queue = deck.catalog.find("mail")
    record(deck, queue)
    clock.set(NOON)
    return queue


def steady(queue, type, start, end, every=6, **more):
    return [run_of(queue, type, at, id=f"{type}-{at}", **more) for at in range(start, end, every)]


def rows(deck, **asked):
    return deck.jobs.table(JobTypesQuery(**asked)).rows


def run_rq_job(r, **options):
    """RQ's own worker runs it in this process, with no subscription and no signal handler."""
    queue = rq.Queue("reports", connection=r)
    job, worker = queue.enqueue(len, "", **options), rq.SimpleWorker([queue], connection=r)
    worker.death_penalty_class = TimerDeathPenalty
    queue.remove(job)
    worker.execute_job(job, queue)


def words(response):
    assert response.status_code == 200, response.text
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def test_failing_types_lead_then_slower_ones_and_a_steady_trickle_is_neither(deck, mail):
    runs = steady(mail, "busy", NOON - 3000, NOON, 1, run_seconds=0.1)
    runs += steady(mail, "trickle", NOON - 3000, NOON, 2) + steady(
        mail, "trickle", NOON - 3000, NOON, 10, outcome="failed"
    )
    runs += steady(mail, "pdf", NOON - 3000, NOON - 60, 2, run_seconds=0.8)
    runs += steady(mail, "pdf", NOON - 60, NOON, 2, run_seconds=9)
    runs += steady(mail, "charge", NOON - 3000, NOON, 2) + steady(
        mail, "charge", NOON - 60, NOON, outcome="retried"
    )
    record(deck, mail, runs)
    assert [(row.type.name, row.summary) for row in rows(deck)] == [
        ("charge", "Failing: 25% of its last 40 runs, usually 0.66%"),
        ("pdf", "Slower: now takes 8.9 s, usually 0.81 s"),
        ("trickle", "300 failed"),
        ("busy", None),
    ]
    assert [row.type.name for row in rows(deck, sort="run")][:2] == ["pdf", "busy"]
    assert [row.type.name for row in rows(deck, q="C*E")] == ["charge"]


def test_a_type_with_a_firing_alert_leads_in_the_words_of_the_alert(open_deck):
    rule = '[[alert]]\nqueue = "mail"\nrun_time_above = "2s"'
    traffic = JobTraffic(open_deck(rule, poll=f"{POLL}s"))
    traffic.run(4, Jobs("pdf", seconds=4), Jobs("bill", failures=0.5))
    first, second = rows(traffic.deck)
    assert (first.type.name, second.type.name) == ("pdf", "bill")
    assert first.summary.startswith("Alert: ") and "`" not in first.summary
    assert second.summary.startswith("Failing: 50%")


@pytest.mark.parametrize("range", ["1h", "24h", "30d"])
def test_the_rate_is_over_the_time_that_was_recorded(deck, mail, range):
    runs = steady(mail, "send", NOON - 7200, NOON - 2400) + steady(mail, "send", NOON - 600, NOON)
    stray = run_of(mail, "send", NOON - 1500)
    record(deck, mail, [*runs, stray], gaps=[RunGap(mail.id, NOON - 2400, NOON - 600)])
    (row,) = rows(deck, range=range)
    assert (row.per_minute, row.is_lower_bound) == (10, True)
    assert not rows(deck, range="5m")[0].is_lower_bound


def test_figures_are_lower_bounds_in_a_gap_of_the_layout_and_once_recording_has_stopped(deck, mail, clock):
    record(
        deck, mail, steady(mail, "send", NOON - 900, NOON), gaps=[RunGap("another queue", NOON - 99, NOON)]
    )
    assert not rows(deck)[0].is_lower_bound
    record(deck, mail, gaps=[RunGap(NO_QUEUE, NOON - 1800, NOON - 1800)])
    assert [rows(deck, range=each)[0].is_lower_bound for each in ("1h", "15m")] == [True, False]
    clock.advance(120)
    table = deck.jobs.table(JobTypesQuery(range="15m"))
    assert (table.rows[0].is_lower_bound, table.rows[0].per_minute) == (True, 10)
    assert "Recording has stopped" in table.notes[0].text
    assert deck.jobs.last_hour().runs_is_lower_bound


@pytest.mark.parametrize(("place", "doubted"), [("own", True), (NO_QUEUE, True), ("another queue", False)])
def test_a_type_is_a_lower_bound_beside_runs_with_no_name_that_may_be_its_own(deck, mail, place, doubted):
    unnamed = RunCount(mail.id if place == "own" else place, NO_TYPE, NOON - 1800, RunFigures(retried=5))
    record(deck, mail, steady(mail, "send", NOON - 900, NOON), counts=[unnamed])
    assert {row.type.name: row.is_lower_bound for row in rows(deck)} == {"send": doubted, NO_TYPE: False}
    assert not rows(deck, range="15m")[0].is_lower_bound


def test_a_type_whose_runs_are_all_in_a_gap_has_no_rate(deck, mail):
    record(deck, mail, [run_of(mail, "send", NOON - 600)], gaps=[RunGap(mail.id, NOON - 700, NOON - 500)])
    assert [(row.figures.runs, row.per_minute) for row in rows(deck)] == [(1, None)]


def test_a_chart_tells_a_quiet_minute_from_a_gap(deck, mail):
    runs = [run_of(mail, "send", NOON - 290, run_seconds=2)]
    record(deck, mail, runs, gaps=[RunGap(mail.id, NOON - 180, NOON - 90)])
    points = deck.jobs.chart(rows(deck)[0].type.id, TimeRange(range="5m")).points
    assert [(each.figures and each.figures.runs, each.is_lower_bound) for each in points] == [
        (1, False),
        (0, False),
        (None, False),
        (0, True),
        (0, False),
    ]


def test_a_sparkline_does_not_rise_from_a_first_minute_that_was_recorded_in_part(deck, clock):
    clock.set(NOON - 125)
    record(deck, mail := deck.catalog.find("mail"))
    clock.set(NOON)
    record(deck, mail, steady(mail, "send", NOON - 125, NOON, 1))
    (line,) = deck.jobs.sparklines(deck.jobs.table(JobTypesQuery())).values()
    assert [each for each in line if each is not None] == [60, 60]


def test_a_field_search_takes_only_that_value_at_that_path(deck, mail):
    data = [
        {"customer": {"id": 42}},
        {"customer": {"id": 420}},
        {"order": {"id": 42}},
        "bill(id=42)",
        "id=421",
    ]
    record(
        deck, mail, [run_of(mail, "bill", NOON - at, id=f"j{at}", data=each) for at, each in enumerate(data)]
    )
    found = deck.jobs.runs(RunsQuery(match="customer.id=42"), None)
    assert [each.run.id for each in found.runs] == ["j0", "j3"]


def test_a_field_is_found_at_any_depth_and_behind_many_runs_that_hold_its_value(deck, mail):
    wanted = [
        {"data": {"args": [1], "kwargs": {"invoice": 7}}},
        {"result": {"invoice": 7}},
        {"data": ["?invoice=7"]},
    ]
    runs = [run_of(mail, "bill", NOON - 900 - at, id=f"j{at}", **each) for at, each in enumerate(wanted)]
    others = [run_of(mail, "bill", NOON, data={"invoice": 70})] * MOST_SIFTED
    record(
        deck, mail, [*runs, *others, run_of(mail, "bill", NOON, data={"invoice": 8, "old": {"invoice": 7}})]
    )
    assert [each.run.id for each in deck.jobs.find("invoice=7").runs] == ["j0", "j1", "j2"]
    for text in ("args.0=1", "data.kwargs.invoice=7"):
        assert [each.run.id for each in deck.jobs.find(text).runs] == ["j0"]


def test_runs_are_listed_by_a_glob_unless_a_type_has_that_name(deck, mail):
    record(deck, mail, [run_of(mail, name, NOON) for name in ("sync:*", "sync:all", "send")])
    for asked, count in (("sync:*", 1), ("sync*", 2), ("sync", 0)):
        assert len(deck.jobs.runs(RunsQuery(type=asked), None).runs) == count


def test_failures_that_are_all_that_a_gap_has_left_have_no_share(deck, mail):
    record(deck, mail, steady(mail, "send", NOON - 900, NOON, outcome="failed"))
    assert (rows(deck)[0].failure_share, rows(deck)[0].summary[:13]) == (1, "Failing: 100%")
    record(deck, mail, gaps=[RunGap(mail.id, NOON - 3000, NOON)])
    assert (rows(deck)[0].failure_share, rows(deck)[0].summary) == (None, "150 failed")


@pytest.fixture
def recorded(client, clock):
    deck = client.application.extensions["deck"]
    mail, now = deck.catalog.find("mail"), clock.now()
    runs = [
        run_of(
            mail, "<b>send", now - 50, id="77", run_seconds=2, wait_seconds=0.3, worker="w1", result="sent"
        ),
        run_of(mail, "<b>send", now - 30, "retried", "78", data={"to": 177, "password": "hunter2hunter2"}),
        run_of(mail, "<b>send", now - 20, "failed", "78", error="SMTP down"),
    ]
    record(deck, mail, runs, counts=[RunCount(NO_QUEUE, NO_TYPE, now - 5, RunFigures(unknown=4))])
    return client


def test_the_api_gives_null_for_what_is_unknown(recorded):
    send, unnamed = recorded.get("/api/v1/job-types").json["types"]
    names = ("server", "layout", "queue", "type", "succeeded", "failed", "retried", "runs")
    assert [send[name] for name in names] == ["default", "plain", "mail", "<b>send", 1, 1, 1, 3]
    assert send["run_seconds"] == pytest.approx({"p50": 2, "p95": 2, "p99": 2}, rel=0.04)
    assert [unnamed[name] for name in names[2:]] == [None, None, None, None, None, 4]
    assert unnamed["wait_seconds"] == {"p50": None, "p95": None, "p99": None}
    assert len(recorded.get("/api/v1/job-types?queue=mail&range=30d").json["types"]) == 1
    assert {"/job-types", "/runs"} <= recorded.get("/api/v1/openapi.json").json["paths"].keys()
    for query, cause in {
        "job-types?range=31d": "range",
        "job-types?range=soon": "range",
        "job-types?queue=nosuch": "No queue is named",
        "job-types?server=nosuch": "No server is named",
        "runs?queue=nosuch": "No queue is named",
        "runs?outcome=lost": "outcome",
        "runs?cursor=abc": "cursor",
        f"job-history?id={10**30}": "No job type",
    }.items():
        answer = recorded.get(f"/api/v1/{query}")
        assert answer.status_code in (400, 404) and cause in answer.json["error"], query


def test_runs_come_newest_first_by_page_and_no_secret_is_found(recorded):
    def outcomes(**query):
        return [each["outcome"] for each in recorded.get("/api/v1/runs", query_string=query).json["runs"]]

    cursor = recorded.get("/api/v1/runs?limit=2").json["cursor"]
    assert outcomes(limit=2) + outcomes(cursor=cursor) == ["failed", "retried", "succeeded"]
    assert outcomes(queue="mail", type="<b>send", outcome="failed") == outcomes(match="smtp") == ["failed"]
    assert (outcomes(match="password"), len(outcomes(match="SEND"))) == (["retried"], 3)
    for text in ("hunter2", "password=hunter2hunter2", "%", "\0"):
        assert outcomes(match=text) == []


def test_find_answers_from_runs_with_that_id_first_also_without_redis(recorded, server):
    assert "No run matches. Runs go back to" in words(recorded.get("/find?match=nothing"))
    server.stop()
    found = recorded.get("/api/v1/search?match=77").json
    assert [(each["id"], each["worker"], each["result"]) for each in found["runs"]] == [
        ("77", "w1", "sent"),
        ("78", None, None),
    ]
    assert "w1 took 2 s" in words(recorded.get("/find?match=77"))


def test_the_pages_show_the_figures_and_a_types_name_stays_text(recorded):
    id = recorded.get("/api/v1/job-types").json["types"][0]["id"]
    assert re.search(r"Runs, last \d+ \w+ 7 Failures, last \d+ \w+ ≥ 2", words(recorded.get("/")))
    assert "1 failed, 1 retried" in words(recorded.get("/jobs"))
    assert "SMTP down" in words(recorded.get(f"/jobs/{id}?outcome=failed&range=7d"))
    for path in ("/jobs", f"/jobs/{id}", "/runs", "/find?match=send", "/queue/jobs?queue=mail"):
        assert "&lt;b&gt;send" in (text := recorded.get(path).text) and "<b>send" not in text


def test_where_nothing_is_recorded_the_pages_say_so_and_show_no_zeros(client):
    assert "Runs" not in words(client.get("/"))
    assert "No runs are recorded for mail" in words(client.get("/jobs"))
    assert "No runs are recorded for this queue" in words(client.get("/queue?queue=mail"))
    assert "qdeck_job_runs_total{" not in client.get("/metrics").text
    deck = client.application.extensions["deck"]
    mail = deck.catalog.find("mail")
    coverage = {mail.id: RunCoverage(counts=False, note="Events are off.", remedy="pause")}
    record(deck, mail, coverage=coverage, skipped={"malformed": 3})
    page = client.get("/jobs")
    assert "Events are off. Pause" in words(page) and "action=pause" in page.text
    assert "3 malformed" in words(page)
    assert "Runs" not in words(client.get("/"))


def test_prometheus_gets_counters_and_histograms_by_type(recorded):
    text = recorded.get("/metrics").text
    promtool("metrics", text=text)
    values = {
        (each.name, each.labels["type"], each.labels.get("outcome") or each.labels.get("le")): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
        if "type" in each.labels
    }
    assert values["qdeck_job_runs_total", "<b>send", "retried"] == 1
    assert [key[2] for key in values if not key[1]] == ["unknown"]
    assert [values["qdeck_job_run_seconds_bucket", "<b>send", le] for le in ("1.0", "2.5")] == [0, 1]
    assert values["qdeck_job_wait_seconds_sum", "<b>send", None] == 0.3


def test_a_done_list_is_newest_first_with_durations_and_the_api_keeps_its_order(r, open_client):
    for id, kept in (("older", 500), ("newer", 600)):
        run_rq_job(r, job_id=id, result_ttl=kept)
    client = open_client()

    def order(query=""):
        text = words(client.get(f"/queue?queue=reports&state=done{query}"))
        assert len(re.findall(r"took [\d.]+ m?s", text)) == 2
        return re.findall(r'"job_id": ?"(\w+)"', text)

    assert (order(), order("&backward=0")) == (["newer", "older"], ["older", "newer"])
    messages = client.get("/api/v1/messages?queue=reports&state=done").json["messages"]
    assert [(each["id"], each["run_seconds"] >= 0) for each in messages] == [("older", True), ("newer", True)]


def test_a_queue_whose_runs_name_no_queue_leads_to_those_of_the_server(client):
    deck = client.application.extensions["deck"]
    mail, counted = deck.catalog.find("mail"), RunCount(NO_QUEUE, "Bill", deck.clock.now(), RunFigures(3))
    record(deck, mail, counts=[counted], coverage=dict.fromkeys((NO_QUEUE, mail.id), RunCoverage()))
    panel = client.get("/queue/jobs?queue=mail")
    assert "recorded for the whole server" in words(panel) and 'href="/jobs?layout=plain"' in panel.text
    assert "Bill all of plain" in words(client.get("/jobs?layout=plain"))


def test_a_sentence_shows_a_types_name_as_code_and_as_text(open_client):
    render = open_client().application.jinja_env.from_string("{{ text|with_code }}").render
    assert render(text="`<b>` fails <i> `") == "<code>&lt;b&gt;</code> fails &lt;i&gt; `"
