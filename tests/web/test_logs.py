import sys
from pathlib import Path

import pytest

from tests.support.processes import TOKEN, eventually

ROOT = Path(__file__).parents[2]
EVERY_URL = "--access-logformat '%(U)s %(q)s %({raw_uri}e)s %({query_string}e)s %({location}o)s %({none}i)s'"


@pytest.mark.slow
@pytest.mark.parametrize("format", ["", EVERY_URL])
def test_an_access_log_that_the_host_turns_on_has_no_query_string(serve, format):
    dashboard = serve()
    dashboard.kill()
    dashboard.environment["GUNICORN_CMD_ARGS"] = f"--access-logfile - {format}"
    dashboard.command = [
        *(sys.executable, "-m", "gunicorn", "app:app", "--config", ROOT / "gunicorn.conf.py"),
        *("--pythonpath", ROOT, "--bind", f"127.0.0.1:{dashboard.port}", "--workers", "1"),
    ]
    dashboard.start()
    dashboard.http.headers["Referer"] = f"{dashboard.url}/find?match=needle"
    assert dashboard.get("/signin", token=TOKEN, next="/activity?actor=needle").ok
    assert dashboard.get("/find", match="a needle").ok
    assert dashboard.get("/servers").ok
    log = eventually(lambda: "/servers" in (text := dashboard.log.read_text()) and text)
    assert "/signin" in log
    assert TOKEN not in log
    assert "needle" not in log
