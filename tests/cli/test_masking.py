import pytest

from tests.support.forked import run_qdeck
from tests.support.operations import MAIL
from tests.support.processes import clean_environment


@pytest.mark.parametrize("flags", [["--dry-run"], ["--dry-run", "--json"], ["--yes", "--json"]])
def test_a_secret_in_a_filter_is_masked_in_the_terminal(server, r, tmp_path, flags):
    r.lpush("mail", '{"password": "swordfish"}')
    (tmp_path / "qdeck.toml").write_text(MAIL)
    command = ["purge", "mail", "--match", "password=swordfish", *flags]
    place = ["--redis", server.url, "--data", tmp_path / "data"]
    done = run_qdeck([*command, *place], cwd=tmp_path, env=clean_environment())
    said = done.stdout + done.stderr
    assert "masked fields cannot be searched" in said
    assert "swordfish" not in said
