"""Starts the demo's parts, so that none of them outlives it."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from queues.cli.demo import outage
from queues.cli.demo.past import write_past
from queues.cli.demo.stage import socket_url
from queues.config.schema import Settings
from queues.errors import Problem
from queues.web.server import serve

QUEUES = [
    {"name": "emails", "pop": "right", "active": "emails:processing"},
    {"name": "payments", "pop": "right", "dead": "payments:dead"},
    {"name": "thumbnails", "pop": "left"},
    {"name": "reports", "pop": "min"},
    {"name": "notifications", "pop": "right"},
    {"name": "exports", "pop": "right"},
    outage.QUEUE,
]
# A socket's path holds 104 bytes on macOS, and the folder and file names take 31 of them.
LONGEST_PARENT = 70


def _make_folder() -> Path:
    fits = len(tempfile.gettempdirb()) <= LONGEST_PARENT
    return Path(tempfile.mkdtemp(prefix="qdeck-demo-", dir=None if fits else "/tmp"))


def _check_port(port: int) -> None:
    """gunicorn would retry for five seconds, and then not say what to do."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise Problem(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None


def run_demo(port: int) -> None:
    _check_port(port)
    folder, own_pid = _make_folder(), os.getpid()
    # The stage ends when its input closes, so it cleans up even if this process is killed outright.
    stage = subprocess.Popen(
        # Without -P, a queues.py in the user's working folder would be imported in our place.
        [sys.executable, "-P", "-m", "queues.cli.demo.stage", str(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    assert stage.stdin and stage.stdout
    try:
        if (report := stage.stdout.readline().strip()) != "ready":
            raise Problem(report or "The embedded server did not start.")
        # Built by hand: neither REDIS_URL nor a config file may reach the demo.
        settings = Settings.model_validate(
            {
                "redis": socket_url(folder),
                "data": folder / "data",
                "port": port,
                "workers": 1,
                "poll": "1s",
                "token": secrets.token_urlsafe(12),
                "queue": QUEUES,
                "retry": [outage.POLICY],
            }
        )
        write_past(settings)
        serve(settings, demo=True)
    finally:
        # gunicorn's workers are forks, and they leave through here too.
        if os.getpid() == own_pid:
            stage.stdin.close()
            stage.wait()
