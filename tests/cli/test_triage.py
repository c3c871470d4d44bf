import json
import signal
import sqlite3
import subprocess
from contextlib import closing

import psutil
import pytest

from tests.support.forked import run_qdeck
from tests.support.operations import MAIL
from tests.support.processes import QDECK, clean_environment, eventually

ERRORS = ["timeout on mx0", "HTTP 500", "timeout on mx2"]
DEAD = [json.dumps({"id": n, "error": error, "token": "hunter2"}).encode() for n, error in enumerate(ERRORS)]


@pytest.fixture
def launch(server, tmp_path, cleanup):
    (tmp_path / "qdeck.toml").write_text(MAIL)

    def start(*arguments):
        process = subprocess.Popen(
            [QDECK, *arguments, "--redis", server.url, "--data", tmp_path / "data"],
            cwd=tmp_path,
            env=clean_environment(COLUMNS="200"),
            text=True,
            # A shell's background job ignores SIGINT, and its children would inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        return process

    return start


@pytest.fixture
def qdeck(server, tmp_path):
    """What a command prints, once it has ended with the expected code."""

    (tmp_path / "qdeck.toml").write_text(MAIL)

    def run(*arguments, typed="", code=0):
        place = ["--redis", server.url, "--data", tmp_path / "data"]
        done = run_qdeck(
            [*arguments, *place], cwd=tmp_path, env=clean_environment(COLUMNS="200"), input=typed
        )
        out, err = done.stdout, done.stderr
        assert done.returncode == code, out + err
        assert "Traceback" not in err
        return err if code in (1, 2) else out

    return run


@pytest.fixture
def dead(r):
    r.lpush("mail:dead", *DEAD)


def test_peek_shows_matching_messages_masked(qdeck, dead):
    table = qdeck("peek", "mail", "--state", "dead", "--match", "TIMEOUT")
    assert table.split()[:3] == ["bytes", "error", "body"]
    assert [("mx0" in row, "mx2" in row) for row in table.splitlines()[1:]] == [(True, False), (False, True)]
    answer = qdeck("peek", "mail", "--state", "dead", "--json")
    assert [each["error"] for each in json.loads(answer)["messages"]] == ERRORS
    assert "hunter2" not in table + answer


def test_escape_sequences_and_markup_in_a_message_stay_text(qdeck, r):
    r.lpush("mail:dead", "\x1b]0;title\x07", json.dumps({"error": "[/bold] \x1b[2J \x9b31m"}))
    for shown in (qdeck("peek", "mail", "--state", "dead"), qdeck("causes", "mail")):
        assert not set(shown) & set("\x1b\x07\x9b")
        assert "[/bold] \\x1b[" in shown


def test_a_listed_cause_can_be_purged_by_its_id_and_restored(qdeck, r, dead):
    causes = json.loads(qdeck("causes", "mail", "--json"))["causes"]
    assert [cause["count"] for cause in causes] == [2, 1]
    assert qdeck("causes", "mail").splitlines()[2].split() == ["1", "HTTP", "500", causes[1]["id"]]
    said = qdeck("purge", "mail", "--cause", causes[0]["id"], "--yes")
    assert r.lrange("mail:dead", 0, -1) == [DEAD[1]]
    assert "Restored 2" in qdeck(*said.split("To undo: qdeck ")[1].split(), "--yes")
    assert r.lrange("mail:dead", 0, -1) == DEAD[::-1]


def test_a_change_is_made_only_after_a_yes(qdeck, r, dead):
    assert qdeck("requeue", "mail", "--dry-run") == "Would requeue 3 dead letters, in mail on default.\n"
    assert json.loads(qdeck("requeue", "mail", "--match", "mx", "--dry-run", "--json"))["total"] == 2
    assert "Requeue 3 dead letters, in mail on default?" in qdeck("requeue", "mail", typed="n\n", code=1)
    assert "Give --yes" in qdeck("requeue", "mail", code=1)
    assert not r.exists("mail")
    assert json.loads(qdeck("requeue", "mail", "--limit", "2", "--json", typed="y\n"))["changed"] == 2
    assert r.lrange("mail", 0, -1) == [DEAD[1], DEAD[0]]


def test_trim_keeps_the_newest(qdeck, r):
    r.lpush("mail", *"abcde")
    assert json.loads(qdeck("trim", "mail", "--keep", "2", "--yes", "--json"))["changed"] == 3
    assert r.lrange("mail", 0, -1) == [b"e", b"d"]


def test_export_purge_and_import_give_the_same_messages(qdeck, r, tmp_path):
    bodies = [b"\xff\x00", b"", *DEAD]
    r.rpush("mail", *bodies)
    (tmp_path / "saved.jsonl").write_text(file := qdeck("export", "mail"))
    assert "To undo" not in qdeck("purge", "mail", "--no-undo", "--yes")
    assert "Would add 5" in qdeck("import", "mail", "saved.jsonl", "--dry-run")
    assert "Line 6" in qdeck("import", "mail", "-", "--yes", typed=file + "oops", code=1)
    assert not r.exists("mail")
    qdeck("import", "mail", "saved.jsonl", typed="y\n")
    assert r.lrange("mail", 0, -1) == bodies


def test_the_exit_code_tells_a_failure_from_misuse_and_from_a_partial_result(qdeck, r):
    assert "nope" in qdeck("peek", "nope", code=1)
    assert "rate" in qdeck("requeue", "mail", "--rate", "0", code=2)
    r.zadd("mail:delayed", {"a": 1})
    file = '{"body": "a", "score": 2}\n{"body": "b", "score": 3}\n'
    assert "1 left in place" in qdeck("import", "mail", "-", "--state", "delayed", "-y", typed=file, code=3)
    assert r.zrange("mail:delayed", 0, -1, withscores=True) == [(b"a", 1), (b"b", 3)]


def test_ctrl_c_stops_a_paced_requeue_and_says_how_far_it_got(launch, r):
    r.lpush("mail:dead", *range(900))
    process = launch("requeue", "mail", "--rate", "10", "--yes")
    eventually(lambda: r.llen("mail") > 1, 60)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (130, "")
    assert out.startswith(f"Cancelled. Requeued {r.llen('mail')} dead letters.")
    assert r.lrange("mail:dead", 0, -1) + r.lrange("mail", 0, -1) == [b"%d" % n for n in range(899, -1, -1)]


def test_ctrl_c_at_the_question_changes_nothing(launch, r, dead):
    process = launch("requeue", "mail")
    assert process.stderr.read(7) == "Requeue"
    # Python overlooks a signal that comes between its prompt and its read.
    eventually(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert r.llen("mail:dead") == 3


def test_a_dry_run_stores_neither_the_end_nor_what_it_discovers(qdeck, r, tmp_path):
    def stored():
        with closing(sqlite3.connect(tmp_path / "data/qdeck.sqlite")) as connection:
            return list(connection.iterdump())

    qdeck("user", "ls")
    r.rpush("jobs", "a")
    (tmp_path / "file").write_text('{"body": "b"}')
    before = stored()
    assert "Would delete 1" in qdeck("purge", "jobs", "--pop", "left", "--dry-run")
    assert "Would add 1" in qdeck("import", "jobs", "file", "--pop", "left", "--dry-run")
    assert (stored(), r.keys()) == (before, [b"jobs"])


def test_yes_does_not_confirm_a_key_that_has_never_been_seen(qdeck, r):
    r.rpush("shop:failed", "x", "y")
    requeue = ("requeue", "shop", "--pop", "left", "--limit", "1")
    assert "--confirm-target" in qdeck(*requeue, "--yes", code=1)
    qdeck(*requeue, typed="n\n", code=1)
    assert r.keys() == [b"shop:failed"]
    qdeck(*requeue, "--yes", "--confirm-target")
    assert r.lrange("shop", 0, -1) == [b"x"]


def test_a_cause_opens_to_its_variants_and_is_named_in_the_question(qdeck, dead):
    (cause,) = json.loads(qdeck("causes", "mail", "--match", "timeout", "--json"))["causes"]
    variants = json.loads(qdeck("causes", "mail", "--cause", cause["id"], "--json"))["causes"]
    assert [each["summary"] for each in variants] == ERRORS[::2]
    asked = qdeck("requeue", "mail", "--cause", cause["id"], "--match", "mx2", "--dry-run")
    assert asked.startswith("Would requeue 1 dead letter, of the cause “timeout on mx#”, matching “mx2”")


def test_peek_says_how_many_had_no_time(launch, dead):
    out, err = launch("peek", "mail", "--state", "dead", "--since", "30 min").communicate(timeout=60)
    assert (out, err) == ("No message matches.\n", "3 messages have no time, and are left out.\n")


def test_the_backlog_is_grouped_by_its_most_telling_field_and_shown_in_columns(r, qdeck):
    tenants = ["acme"] * 7 + ["zeta"] * 3
    r.lpush(
        "mail", *(json.dumps({"tenant": name, "n": n, "ts": 1700000000}) for n, name in enumerate(tenants))
    )
    causes = json.loads(qdeck("causes", "mail", "--state", "waiting", "--json"))["causes"]
    assert [(each["summary"], each["count"]) for each in causes] == [("acme", 7), ("zeta", 3)]
    qdeck("requeue", "mail", "--state", "waiting", "--cause", causes[0]["id"], "--yes")
    assert "zeta" in qdeck("peek", "mail", "--limit", "1")
    assert "2023-11-14 22:13:20 UTC" in qdeck("peek", "mail", "--columns", "tenant,ts")


def test_messages_are_parked_counted_returned_and_moved(r, qdeck):
    r.lpush("mail", "acme-1", "other", "acme-2")
    r.lpush("slow", "old")
    assert "Parked 2 waiting messages." in qdeck("park", "mail", "--match", "acme", "--yes")
    (mail,) = (each for each in json.loads(qdeck("ls", "--json"))["queues"] if each["name"] == "mail")
    assert (mail["parked"], mail["health"]["summary"]) == (2, "2 parked messages.")
    assert "Returned 2 parked messages." in qdeck("requeue", "mail", "--state", "parked", "--yes")
    qdeck("move", "mail", "--to", "slow", "--match", "acme", "--pop", "right", "--yes")
    assert r.rpop("slow", 9) == [b"old", b"acme-1", b"acme-2"]


@pytest.mark.slow
def test_a_filter_by_time_says_how_many_it_left_out_for_having_none(r, launch):
    r.lpush("mail:dead", *DEAD)
    _, err = launch("requeue", "mail", "--since", "1h", "--dry-run").communicate(timeout=60)
    assert "3 messages have no time, and are left out." in err
