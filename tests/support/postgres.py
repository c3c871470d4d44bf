"""A real PostgreSQL on loopback, which asks for a password."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil
import psycopg

from tests.support.processes import eventually, free_port

PASSWORD = "pg-s3cr3t-word"


def program(name):
    """Debian keeps the server's programs off the PATH."""
    packaged = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(packaged[-1]) if packaged else name


class Postgres:
    def __init__(self):
        # It refuses to run as root, and its own user cannot enter pytest's folders.
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="qdeck-postgres-")), free_port()
        self._numbers, self._as = count(), {"cwd": self.folder, "stdout": subprocess.DEVNULL}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            self._as["user"] = "postgres"
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "postgres")
        options = ["-U", "qdeck", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale"]
        subprocess.run([program("initdb"), "-D", "data", "--no-sync", *options], check=True, **self._as)
        self.start()

    def url(self, database="postgres"):
        return f"postgresql://qdeck:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def fresh(self, options=""):
        """The URL of a new, empty database."""
        name = f"store{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self.process = subprocess.Popen(
            [program("postgres"), "-D", "data", *options], stderr=subprocess.DEVNULL, **self._as
        )
        eventually(self._answers, 60)

    def _answers(self):
        assert self.process.poll() is None, "PostgreSQL did not start"
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    @contextmanager
    def frozen(self):
        """Its sockets stay open, and nothing answers on them."""
        master = psutil.Process(self.process.pid)
        master.suspend()
        children = master.children()
        try:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.suspend()
            yield
        finally:
            for process in (*children, master):
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def stop(self):
        """A fast shutdown, which drops every client."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)
