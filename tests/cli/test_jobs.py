import json

from tests.support.forked import run_qdeck
from tests.support.operations import MAIL
from tests.support.processes import clean_environment
from tests.support.runs import record, run_of


def test_the_commands_list_types_and_runs_and_find_a_run(deck, server, tmp_path):
    def qdeck(*command):
        place = ["--redis", server.url, "--data", tmp_path / "data"]
        return run_qdeck([*command, *place], cwd=tmp_path, env=clean_environment())

    (tmp_path / "qdeck.toml").write_text(MAIL)
    mail, now = deck.catalog.find("mail"), deck.clock.now()
    sent = run_of(mail, "[bold]send", now - 9, id="j1", run_seconds=2, worker="w1", result="\x1b[2Jok")
    record(deck, mail, [sent, run_of(mail, "[bold]send", now - 5, "failed", "j2", error="SMTP down")])
    assert {"[bold]send", "mail", "50%"} <= set(qdeck("jobs", "--range", "7d").stdout.split())
    assert json.loads(qdeck("jobs", "mail", "--json").stdout)["types"][0]["failed"] == 1
    assert [each["id"] for each in json.loads(qdeck("runs", "--json").stdout)["runs"]] == ["j2", "j1"]
    assert qdeck("find", "j1").stdout.endswith("took 2 s, on w1): [bold]send j1 -> \\x1b[2Jok\n")
    assert "No queue is named 'nosuch'" in qdeck("runs", "nosuch").stderr
