import json
import subprocess

import pytest

from queues.errors import Unauthenticated
from tests.support.people import PASSWORD
from tests.support.processes import QDECK, clean_environment


@pytest.fixture
def run(server, tmp_path):
    def run_(command, typed=""):
        return subprocess.run(
            [QDECK, *command.split(), "--redis", server.url, "--data", tmp_path / "data"],
            cwd=tmp_path,
            env=clean_environment(),
            input=typed,
            text=True,
            capture_output=True,
        )

    return run_


def test_a_user_is_added_changed_and_removed(run, deck):
    assert run("user add Kim --role Viewer", f"{PASSWORD}\n").stdout.split() == ["viewer", "kim"]
    first = deck.people.sign_in("kim", PASSWORD, "here")
    changed = run("user change kim --role admin --password --json", "another long one\n")
    assert json.loads(changed.stdout) == [{"name": "kim", "role": "admin"}]
    assert deck.people.with_pass(first) is None
    second = deck.people.sign_in("kim", "another long one", "here")
    assert run("user remove kim").stdout == "None.\n"
    assert deck.people.with_pass(second) is None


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
