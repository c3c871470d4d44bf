import json
import subprocess
from dataclasses import replace

import pytest

from tests.support.forked import run_qdeck
from tests.support.operations import MAIL
from tests.support.processes import QDECK, clean_environment, eventually
from tests.support.staged import flowing, sample_of


@pytest.fixture
def qdeck(server, tmp_path):
    def run(*arguments, config=MAIL, **variables):
        (tmp_path / "qdeck.toml").write_text(config)
        command = [*arguments, "--redis", server.url, "--data", tmp_path / "data"]
        place = {"cwd": tmp_path, "env": clean_environment(COLUMNS="160", **variables)}
        if variables:
            # Python reads some of them only as it starts.
            done = subprocess.run([QDECK, *command], **place, capture_output=True, text=True, timeout=60)
        else:
            done = run_qdeck(command, **place)
        assert "Traceback" not in done.stderr
        return done

    return run


def rows(done):
    return [line.split() for line in done.stdout.splitlines()]


def test_ls_prints_counts_and_health_and_knows_no_flow_by_itself(qdeck, r):
    r.lpush("mail", *range(1200))
    r.lpush("mail:dead", "a", "b")
    r.lpush("[bold]jobs\x1b[2J", "a")
    qdeck("ls")
    done = qdeck("ls")
    assert done.returncode == 0
    heading, mail, jobs = rows(done)
    assert heading == ["queue", "layout", "waiting", "delayed", "active", "dead", "in", "out", "health"]
    assert (mail[0], mail[2:8]) == ("mail", ["1,200", "0", "0", "2", "-", "-"])
    assert (jobs[0], jobs[2:6]) == (r"[bold]jobs\x1b[2J", ["1", "-", "-", "-"])
    assert [row[0] for row in rows(qdeck("ls", "m*"))] == ["queue", "mail"]
    assert qdeck("ls", "x*").stdout == "No queue matches x*.\n"


def test_ls_shows_the_flow_and_alerts_of_a_running_dashboard_and_not_of_a_stopped_one(qdeck, r, deck):
    r.lpush("mail", *range(7))
    watched = sample_of([flowing("mail", 5, 120, 60, id=deck.catalog.find("mail").id)], firing=["mail"])
    server_id = deck.catalog.clients["default"].id
    deck.store.samples.save(server_id, watched)
    _, mail = rows(qdeck("ls", config=f'poll = "1m"\n{MAIL}'))
    assert mail[2:9] == ["7", "0", "0", "0", "120/min", "60/min", "critical:"]
    deck.store.samples.save(server_id, replace(watched, at=watched.at - 600, good_at=watched.at - 600))
    _, mail = rows(qdeck("ls"))
    assert mail[6:8] == ["-", "-"]
    assert mail[8] != "critical:"


def test_ls_folds_a_family_and_lists_other_keys_only_when_asked(qdeck, r):
    for tenant in range(30):
        r.lpush(f"jobs:tenant:{tenant}", "a", "b")
    r.zadd("users:last_seen", {f"user{at}": 1_700_000_000 + at for at in range(50)})
    _, family = rows(qdeck("ls", config=""))
    assert (family[0], family[2]) == ("jobs:tenant:*", "60")
    assert len(rows(qdeck("ls", "jobs:tenant:*", config=""))) == 31
    other = json.loads(qdeck("ls", "--all", "--json", config="").stdout)["queues"][-1]
    assert (other["name"], other["use"]) == ("users:last_seen", "other")
    assert "Not a queue" in qdeck("ls", "--all", "users:*", config="").stdout


def test_ls_json_prints_what_the_api_answers(qdeck, r, serve):
    r.lpush("mail:dead", "a", "b")
    dashboard = serve(poll="1m")  # Too seldom for it to find a trend, which `ls` never has.
    eventually(lambda: dashboard.queues()["mail"]["counts"]["dead"] == 2)
    printed, answered = json.loads(qdeck("ls", "--json").stdout), dashboard.get("/api/v1/queues").json()
    assert printed.keys() == answered.keys()
    assert printed["queues"] == answered["queues"]


def test_ls_says_what_to_do_when_there_are_no_queues(qdeck):
    assert "name an idle queue in qdeck.toml" in qdeck("ls", config="").stdout


@pytest.mark.slow
def test_ls_escapes_a_name_that_the_terminal_cannot_show(qdeck, r):
    r.lpush("队列", "a")
    assert rows(qdeck("ls", config="", PYTHONIOENCODING="latin-1"))[1][0] == r"\u961f\u5217"
    printed = qdeck("ls", "--json", config="", PYTHONIOENCODING="latin-1").stdout
    assert json.loads(printed)["queues"][0]["name"] == "队列"


def test_with_redis_down_ls_fails_and_shows_no_zero(qdeck, server):
    server.stop()
    table, as_json = qdeck("ls"), qdeck("ls", "--json")
    for done in (table, as_json):
        assert done.returncode == 1
        assert f"Cannot reach Redis at 127.0.0.1:{server.port}" in done.stderr
    assert rows(table)[1][2:6] == ["-"] * 4
    (mail,) = json.loads(as_json.stdout)["queues"]
    assert set(mail["counts"].values()) == {None}


@pytest.mark.parametrize("command", [["ls"], ["serve", "--port", "0"]], ids=["ls", "serve"])
def test_a_wrong_config_stops_a_command_with_a_line_for_each_mistake(qdeck, command):
    done = qdeck(*command, config='poll = "soon"\n[[queue]]\nnmae = "mail"')
    assert (done.returncode, done.stdout) == (1, "")
    first, second = done.stderr.splitlines()
    assert first.startswith("Error: qdeck.toml: poll: 'soon' is not a duration")
    assert second == "qdeck.toml: queue #1: unknown key 'nmae'; did you mean 'name'?"


def test_a_reason_is_not_wrapped_inside_the_table(qdeck, r):
    r.lpush("mail:dead", "a", "b")
    (_, piped) = qdeck("ls").stdout.splitlines()
    reason = piped.partition("warning: ")[2].strip()
    shown = qdeck("ls", TTY_COMPATIBLE="1", TERM="dumb").stdout.splitlines()
    assert (shown[1].split()[-1], shown[2:]) == ("warning", ["", f"mail: {reason}"])
