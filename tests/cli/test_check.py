import json
import os
import subprocess
import time
from dataclasses import replace

import pytest
from click.testing import CliRunner

from queues.alerts.engine import judging_recorder
from queues.cli.main import main
from queues.monitor.sampler import Sampler
from tests.support.operations import MAIL
from tests.support.processes import QDECK, eventually

RULE = MAIL + '[[alert]]\nqueue = "mail"\n'


@pytest.fixture
def check(server, tmp_path):
    def run(rule, *flags, data=tmp_path / "data"):
        (tmp_path / "qdeck.toml").write_text(RULE + rule)
        sources = ["--redis", server.url, "--data", str(data), "--config", str(tmp_path / "qdeck.toml")]
        done = CliRunner().invoke(main, ["check", *sources, *flags], catch_exceptions=False)
        return done.exit_code, done.output

    return run


@pytest.fixture
def past(deck, r):
    def record(depths):
        """One depth for every ten seconds, up to now."""
        client, now = deck.catalog.clients["default"], time.time()
        recorder = judging_recorder(deck.settings, deck.store, client)
        for step, depth in enumerate(depths, -len(depths)):
            r.pipeline().delete("mail").lpush("mail", *range(depth)).execute()
            at = now + 10 * step
            recorder.record(replace(Sampler(deck.catalog, client).take(), at=at, good_at=at))
        recorder.flush()

    return record


def test_the_exit_code_is_0_at_the_limit_and_2_above_it(check, r):
    r.lpush("mail", "a")
    assert check("depth_above = 1")[0] == 0
    r.lpush("mail", "b")
    assert check("depth_above = 1") == (2, "QDECK CRITICAL: mail: 2 waiting, limit 1\n")
    assert json.loads(check("depth_above = 1", "--json")[1])["broken"] == ["mail: 2 waiting, limit 1"]


def test_a_wrong_key_type_or_a_server_that_is_down_is_unknown(check, server, r):
    r.set("mail", "a string")
    assert check("depth_above = 1")[0] == 3
    server.stop()
    assert check("depth_above = 1")[0] == 3


def test_a_wrong_config_or_flag_is_unknown(check):
    assert check("depth_abov = 1")[0] == 3
    assert check("depth_above = 1", "--nope")[0] == 3


def test_a_trend_rule_with_no_history_is_unknown(check, r):
    r.lpush("mail", "a")
    code, text = check('growing_for = "5m"')
    assert code == 3
    assert "too little history" in text


@pytest.mark.parametrize(("depths", "code"), [(range(10, 610, 10), 2), ([500] * 60, 0)])
def test_a_trend_rule_reads_the_stored_history(check, past, depths, code):
    past(depths)
    assert check('growing_for = "5m"')[0] == code


@pytest.mark.parametrize(("depths", "code"), [([20] * 30, 2), ([1] * 28 + [20] * 2, 0)])
def test_a_limit_must_have_been_passed_for_as_long_as_the_rule_says(check, past, depths, code):
    past(depths)
    assert check('depth_above = 10\nfor = "2m"')[0] == code


def test_it_works_beside_a_running_dashboard(check, serve, r):
    dashboard = serve()
    r.lpush("mail", "a")
    eventually(lambda: dashboard.queues()["mail"]["counts"]["waiting"] == 1)
    data = dashboard.folder / "data"
    assert check("depth_above = 1", data=data)[0] == 0
    assert check("depth_above = 0", data=data)[0] == 2
    assert dashboard.get("/api/v1/alerts").json()["alerts"] == []


@pytest.mark.slow
def test_it_is_critical_while_the_dashboards_alert_on_a_short_growth_fires(check, serve, r):
    rule = 'growing_for = "4s"'
    dashboard = serve(RULE + rule)

    def grow():
        r.lpush("mail", *range(20))
        return dashboard.get("/api/v1/alerts").json()["alerts"]

    eventually(grow, 60)
    code, text = check(rule, data=dashboard.folder / "data")
    assert code == 2
    assert "rowing" in text


def test_a_built_in_rule_is_judged_beside_the_users(check, r):
    r.lpush("mail", "a")
    assert check("depth_above = 9")[0] == 0
    r.lpush("mail:dead", "b")
    assert check("depth_above = 9") == (2, "QDECK CRITICAL: mail: 1 new dead letter\n")


def test_a_delayed_message_two_hours_overdue_is_critical_with_no_rule_for_it(check, r):
    r.zadd("mail:delayed", {"a": time.time() - 7200})
    code, text = check("depth_above = 9")
    assert code == 2
    assert "overdue by 2 h" in text


def test_a_stream_entry_pending_since_yesterday_is_critical_with_no_rule_for_it(check, r):
    id = r.xadd("events", {"a": 1})
    r.xgroup_create("events", "workers", 0)
    r.xreadgroup("workers", "one", {"events": ">"})
    r.xclaim("events", "workers", "one", 0, [id], idle=86_400_000)
    code, text = check("depth_above = 9")
    assert code == 2
    assert "events: a message held for 24 h" in text


def test_a_stream_that_reports_no_lag_is_critical_above_the_limit_and_unknown_below(check, r):
    pipeline = r.pipeline()
    for number in range(3000):
        pipeline.xadd("events", {"n": number})
    ids = pipeline.execute()
    r.xgroup_create("events", "workers", ids[5])
    r.xdel("events", ids[100])
    rule = 'depth_above = 9\n[[alert]]\nqueue = "events"\ndepth_above = '
    code, text = check(rule + "500")
    assert code == 2
    assert "events: at least" in text
    assert check(rule + "100000")[0] == 3


def test_a_configured_key_that_has_never_been_seen_is_unknown_until_it_is(check, r):
    assert check("depth_above = 9") == (
        3,
        "QDECK UNKNOWN: mail: The key mail has never been seen, so no rule can judge it\n",
    )
    assert check('built_in_off = "all"')[0] == 0
    r.lpush("mail", "a")
    assert check("depth_above = 9")[0] == 0
    r.delete("mail")
    assert check("depth_above = 9")[0] == 0


@pytest.mark.slow
def test_a_replica_is_judged_and_named(r, server, start_redis, check):
    r.config_set("repl-diskless-sync-delay", 0)
    r.lpush("mail", "a")
    replica = start_redis("--replicaof", "127.0.0.1", str(server.port))
    eventually(lambda: replica.client.info("replication")["master_link_status"] == "up")
    code, output = check("depth_above = 5", "--redis", replica.url)
    assert code == 0 and output.startswith("QDECK OK") and "is a replica of 127.0.0.1" in output


def test_a_stray_list_is_no_reason_to_be_ok_while_another_database_holds_keys(r, server, tmp_path):
    def check():
        done = CliRunner().invoke(main, ["check", "--redis", server.url, "--data", str(tmp_path / "data")])
        return done.exit_code, done.output

    r.lpush("recent_searches", "a")
    assert check()[0] == 0
    r.lpush("mail:dead", "a")
    r.move("mail:dead", 3)
    code, output = check()
    assert code == 3 and "Database 3 holds 1 key." in output


@pytest.mark.slow
def test_a_bar_is_kept_on_a_terminal_and_hidden_from_nagios(check, server, tmp_path):
    code, output = check('depth_above = 1\n[[queue]]\nname = "a|b"\n')
    assert (code, "a¦b" in output, "|" in output) == (3, True, False)
    sources = ["--redis", server.url, "--data", tmp_path / "data", "--config", tmp_path / "qdeck.toml"]
    screen, terminal = os.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "wb") as stdout:
        subprocess.run([QDECK, "check", *sources], stdout=stdout, check=False)
        assert b"a|b" in shown.read(4096)
