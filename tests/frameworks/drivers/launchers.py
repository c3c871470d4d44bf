"""Processes that stay up with a framework's libraries loaded, and run its apps on request.

Each is a launcher in apps/. It reads one JSON request a line, writes one JSON answer a line, and ends
with its input. Those of Python and Ruby fork: `{arguments, environment, output}` answers the child's pid,
and `{pid}` its exit code, or null while it runs. That of Node answers `{arguments, environment}` with the
app's own answer.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

from tests.support.processes import clean_environment, eventually

APPS = Path(__file__).parents[1] / "apps"
SCRIPTS = {sys.executable: "launcher.py", "ruby": "launcher.rb", "node": "launcher.js"}
FORKING = (sys.executable, "ruby")
READ_AT_IMPORT = ("PYTHONPATH", "RQ_KEY_PREFIX")
"""Apps that differ in these variables cannot share a launcher."""


class Launcher:
    def __init__(self, program, libraries=(), variables=()):
        self._lock = threading.Lock()
        self._process = subprocess.Popen(
            [program, SCRIPTS[program], *libraries],
            cwd=APPS,
            env=clean_environment(**dict(variables)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, **request):
        with self._lock:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            answer = self._process.stdout.readline()
        if not answer:
            launcher_for.cache_clear()
        assert answer, "the launcher has ended; its error is in the captured output"
        return json.loads(answer)


launcher_for = cache(Launcher)


class ForkedApp:
    """The part of `subprocess.Popen` that the tests use. It leads a session of its own."""

    def __init__(self, launcher, **request):
        self._launcher, self._code = launcher, None
        self.pid = launcher.ask(**request)
        eventually(lambda: self.poll() is not None or os.getpgid(self.pid) == self.pid)

    def poll(self):
        if self._code is None:
            self._code = self._launcher.ask(pid=self.pid)
        return self._code

    def wait(self):
        eventually(lambda: self.poll() is not None, 120)
        return self._code

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
