import json

import pytest

from queues.errors import Unauthenticated
from queues.store.changes import Subject
from queues.store.people import Override
from tests.support.forked import run_qdeck
from tests.support.people import PASSWORD, begin_sign_in
from tests.support.processes import clean_environment


@pytest.fixture
def run(server, tmp_path):
    def run_(command, typed=""):
        return run_qdeck(
            [*command.split(), "--redis", server.url, "--data", tmp_path / "data"],
            cwd=tmp_path,
            env=clean_environment(),
            input=typed,
        )

    return run_


def test_a_user_is_added_changed_and_removed(run, deck):
    assert run("user add Kim --role Viewer", f"{PASSWORD}\n").stdout.split() == ["viewer", "kim"]
    first = begin_sign_in(deck.people, "kim")
    changed = run("user change kim --role admin --password --json", "another long one\n")
    assert json.loads(changed.stdout) == [{"name": "kim", "role": "admin"}]
    assert first() is None
    second = begin_sign_in(deck.people, "kim", "another long one")
    assert run("user remove kim").stdout == "None.\n"
    assert second() is None
    changes = deck.store.changes.recent(9, None, {"actor": "(command line)"}, list(Subject))
    assert [each.summary for each in changes] == [
        "Remove the user kim",
        "Give kim the role admin (was viewer) and a new password",
        "Add the user kim as viewer",
    ]


def test_sign_ins_are_listed_and_ended(run, deck):
    deck.people.add_user("kim", "viewer", PASSWORD, "tester")
    signed_in = begin_sign_in(deck.people, "kim")
    assert "127.0.0.1  'a browser'" in run("user sign-ins Kim").stdout
    assert run("user sign-ins kim --end --json").stdout == "[]\n"
    assert signed_in() is None


def test_a_removed_user_from_the_provider_is_let_in_again(run, deck):
    deck.store.people.set_override(Override("kim", None, "tester", 1))
    assert run("user follow-provider kim").returncode == 0
    assert deck.store.people.overrides() == {}


def test_a_token_is_printed_once_and_can_be_revoked(run, deck):
    token = run("token add ci --role operator").stdout.strip()
    assert deck.people.with_bearer(token, "here").role == "operator"
    assert run("token ls").stdout.split() == ["operator", "ci"]
    assert run("token revoke ci --json").stdout == "[]\n"
    with pytest.raises(Unauthenticated):
        deck.people.with_bearer(token, "here")


def test_a_short_password_is_refused_in_one_line(run, deck):
    refused = run("user add kim --role viewer", "short\n")
    assert (refused.returncode, refused.stderr) == (1, "Error: A password has 10 to 1,000 characters.\n")
    assert deck.people.records.users() == []
