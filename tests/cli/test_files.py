import pytest

from tests.support.forked import run_qdeck
from tests.support.operations import MAIL
from tests.support.processes import clean_environment


@pytest.fixture
def qdeck(server, tmp_path):
    (tmp_path / "qdeck.toml").write_text(MAIL)

    def run(*arguments):
        environment = clean_environment(REDIS_URL=server.url, QDECK_DATA=str(tmp_path / "data"))
        return run_qdeck(arguments, cwd=tmp_path, env=environment)

    return run


def test_an_export_to_a_file_is_private_and_one_that_fails_leaves_the_old_file(qdeck, r, tmp_path):
    r.lpush("mail", "a")
    saved = tmp_path / "saved.jsonl"
    assert qdeck("export", "mail", "-o", saved).stderr == f"Exported 1 to {saved}.\n"
    assert qdeck("export", "nope", "-o", saved).returncode == 1
    assert (saved.read_text(), saved.stat().st_mode & 0o777) == ('{"body": "a"}\n', 0o600)
    assert "cannot be written" in qdeck("export", "mail", "-o", "absent/saved.jsonl").stderr


def test_an_import_says_how_it_read_the_file_and_takes_a_format(qdeck, r, tmp_path):
    (tmp_path / "jobs").write_text('{"body": "hi", "token": "hunter2"}\n')
    assert "format `lines`" in qdeck("import", "mail", "jobs", "--yes").stderr
    said = qdeck("import", "mail", "jobs", "--format", "lines", "--yes").stderr
    assert ("Read as one message on each line" in said, "hunter2" in said) == (True, False)
    assert r.lrange("mail", 0, -1) == [b'{"body": "hi", "token": "hunter2"}']
