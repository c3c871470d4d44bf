"""What the shared suite needs of each framework: its own producer, worker and API, as real processes.

Every driver's app has one job, which takes a tag. While the key `test:failing` exists, the job fails for
good with the error "boom TAG". Otherwise it does HINCRBY test:ran TAG 1. While `test:slow` exists,
the jobs of RQ and BullMQ note their process in `test:pids`, and wait. They also fail if their tag is
in the set `test:poison`, and count each try in `test:tries` if that hash exists.

An app takes these calls: enqueue, counts, and where the framework has its own, retry and remove, which act
on every dead job, oldest first.
"""

import json
import os
import signal
import subprocess
from abc import ABC, abstractmethod
from contextlib import contextmanager

from tests.frameworks.drivers.launchers import APPS, FORKING, READ_AT_IMPORT, ForkedApp, launcher_for
from tests.support.processes import clean_environment, eventually


class Driver(ABC):
    layout: str
    libraries = ("redis",)
    """What a launcher that forks loads beforehand."""
    old = False
    """It is not the framework's current version, so its tests run only with --slow."""
    config = ""
    keeps_dead = True
    runs_delayed_now = True
    records_workers = True
    sorts_due_times = True

    def __init__(self, server):
        self.server, self.r = server, server.client

    @abstractmethod
    def app_command(self):
        """The command line of its app, which takes one of the calls below as a JSON argument."""

    @abstractmethod
    def worker_command(self, queue): ...

    def steady(self, snapshot):
        """A snapshot of all keys, less what differs between two runs of the same call, such as times."""
        return snapshot

    def environment(self):
        return clean_environment(TEST_REDIS_URL=self.server.url, TEST_REDIS_PORT=str(self.server.port))

    def call(self, name, queue, **arguments):
        """Runs a call in the app, and answers the JSON on the last line that it prints."""
        command = [*self.app_command(), json.dumps({"call": name, "queue": queue, **arguments})]
        if command[0] == "node":
            return launcher_for("node").ask(arguments=command[1:], environment=self.environment())
        log = self.server.folder / "call.log"
        log.write_text("")
        code = self._start(command, self.environment(), log).wait()
        output = log.read_text()
        assert code == 0, output
        return json.loads(output.splitlines()[-1]) if output.strip() else None

    def enqueue(self, queue, tags, delay=0, **more):
        self.call("enqueue", queue, tags=list(tags), delay=delay, **more)

    def counts(self, queue):
        """By qdeck's names for the states, from the framework's own API."""
        return self.call("counts", queue)

    @contextmanager
    def worker(self, queue, **variables):
        log = self.server.folder / "worker.log"
        process = self._start(self.worker_command(queue), self.environment() | variables, log)
        try:
            yield process
        finally:
            self.stop(process)

    def _start(self, command, environment, log):
        if command[0] in FORKING:
            variables = tuple((name, environment[name]) for name in READ_AT_IMPORT if name in environment)
            launcher = launcher_for(command[0], self.libraries, variables)
            return ForkedApp(launcher, arguments=command[1:], environment=environment, output=str(log))
        with log.open("a") as file:
            return subprocess.Popen(
                command, cwd=APPS, env=environment, stdout=file, stderr=file, start_new_session=True
            )

    def stop(self, process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def ran(self):
        return {tag.decode(): int(times) for tag, times in self.r.hgetall("test:ran").items()}

    def wait_until_ran(self, tags):
        eventually(lambda: self.ran().keys() >= set(tags), 60)
