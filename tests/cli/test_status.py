import json
import subprocess

import pytest

from tests.support.operations import MAIL
from tests.support.processes import QDECK, clean_environment, eventually


@pytest.fixture
def qdeck(server, tmp_path):
    def run(*arguments, config=MAIL, **variables):
        (tmp_path / "qdeck.toml").write_text(config)
        done = subprocess.run(
            [QDECK, *arguments, "--redis", server.url, "--data", tmp_path / "data"],
            cwd=tmp_path,
            env=clean_environment(COLUMNS="160", **variables),
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert "Traceback" not in done.stderr
        return done

    return run


def rows(done):
    return [line.split() for line in done.stdout.splitlines()]


def test_ls_prints_configured_queues_and_then_discovered_ones(qdeck, r):
    r.lpush("mail", *range(1200))
    r.lpush("mail:dead", "a", "b")
    r.lpush("[bold]jobs\x1b[2J", "a")
    done = qdeck("ls")
    assert done.returncode == 0
    heading, mail, jobs = rows(done)
    assert heading == ["queue", "layout", "waiting", "delayed", "active", "dead"]
    assert (mail[0], mail[2:]) == ("mail", ["1,200", "0", "0", "2"])
    assert (jobs[0], jobs[2:]) == (r"[bold]jobs\x1b[2J", ["1", "-", "-", "-"])


def test_ls_json_prints_what_the_api_answers(qdeck, r, serve):
    r.lpush("mail:dead", "a", "b")
    dashboard = serve(poll="1m")  # Too seldom for it to find a trend, which `ls` never has.
    eventually(lambda: dashboard.queues()["mail"]["counts"]["dead"] == 2)
    printed, answered = json.loads(qdeck("ls", "--json").stdout), dashboard.get("/api/v1/queues").json()
    assert printed.keys() == answered.keys()
    assert printed["queues"] == answered["queues"]


def test_ls_says_what_to_do_when_there_are_no_queues(qdeck):
    assert "name an idle queue in qdeck.toml" in qdeck("ls", config="").stdout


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
