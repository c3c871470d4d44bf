"""Commands that serve, used as a person would: by the link that they print."""

import os
import re
import signal
import subprocess
from contextlib import suppress

import psutil
import requests

from tests.support.processes import eventually


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Launched:
    """A context that ends the command and all that it started."""

    def __init__(self, command, folder, environment):
        self.log = folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment, stdout=log, stderr=log, start_new_session=True
            )
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.headers["Connection"] = "close"
        self.family = []

    def __enter__(self):
        return self

    def sign_in(self):
        """Follows the printed link, and answers the page that it leads to."""
        link, self.url, self.token = eventually(self._link, 60).group(1, 2, 3)
        page = self.http.get(link, timeout=60)
        self.family = psutil.Process(self.process.pid).children(recursive=True)
        return page

    def _link(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"((http://127\.0\.0\.1:\d+)/signin\?token=(\S+))\n", self.log.read_text())

    def get(self, path):
        return self.http.get(self.url + path, timeout=60)

    def counts(self):
        return {queue["name"]: queue["counts"] for queue in self.get("/api/v1/queues").json()["queues"]}

    def requeue_all(self, queue):
        """How many dead letters moved."""
        order = {"action": "requeue", "queue": queue, "state": "dead", "all": True}
        bearer = {"Authorization": f"Bearer {self.token}"}
        started = self.http.post(f"{self.url}/api/v1/operations", json=order, headers=bearer, timeout=60)
        assert started.ok, started.text
        path = f"/api/v1/operations/{started.json()['id']}"
        ended = eventually(lambda: (now := self.get(path).json())["status"] != "running" and now)
        assert ended["status"] == "done", ended
        return ended["changed"]

    def __exit__(self, *_):
        self.http.close()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        # The demo's stage has a session of its own, and clears up once the rest has gone.
        try:
            eventually(lambda: not any(map(alive, self.family)))
        finally:
            for process in filter(alive, self.family):
                process.kill()
