import subprocess

import pytest

from tests.support.operations import MAIL
from tests.support.processes import QDECK, clean_environment


@pytest.mark.parametrize("flags", [["--dry-run"], ["--dry-run", "--json"], ["--yes", "--json"]])
def test_a_secret_in_a_filter_is_masked_in_the_terminal(server, r, tmp_path, flags):
    r.lpush("mail", '{"password": "swordfish"}')
    (tmp_path / "qdeck.toml").write_text(MAIL)
    command = [QDECK, "purge", "mail", "--match", "password=swordfish", *flags]
    place = ["--redis", server.url, "--data", tmp_path / "data"]
    done = subprocess.run(
        [*command, *place], cwd=tmp_path, env=clean_environment(), capture_output=True, text=True, timeout=60
    )
    said = done.stdout + done.stderr
    assert "masked fields cannot be searched" in said
    assert "swordfish" not in said
