"""rq-dashboard and bull-board: installed in the user's cache folder, and served on loopback."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import requests
from platformdirs import user_cache_path

from benchmarks import seeding
from tests.support.processes import RedisServer, eventually, free_port

CACHE = user_cache_path("qdeck") / "peers"
VENV, NODE = CACHE / "rq-dashboard", CACHE / "bull-board"
SCRIPTS = Path(__file__).with_name("bullboard")

Ask = Callable[[str, str], requests.Response]
"""Sends a method and a path to a running peer."""


@dataclass(frozen=True)
class Rival:
    """The requests are those that its own pages send. Actions are on the queue `mail`."""

    name: str
    framework: str
    serve: Callable[[RedisServer, Sequence[str]], AbstractContextManager[Ask]]
    enqueue: Callable[[RedisServer, int, Sequence[str]], None]
    fail: Callable[[RedisServer, int], None]
    overview: tuple[str, str]
    retry: tuple[str, str]
    purge: tuple[str, str]
    waiting_key: str
    dead_key: str


def install() -> None:
    """Each is installed again only when its pins have changed."""
    # What rq-dashboard shares with qdeck is at qdeck's version, hiredis included.
    shared = [f"{name}=={version(name)}" for name in ("rq", "redis", "hiredis", "flask", "gunicorn")]
    pins = ["rq-dashboard==0.9.0", "six==1.17.0", *shared]
    pip = [VENV / "bin/pip", "install", "--quiet", "--disable-pip-version-check", *pins]
    _install(VENV, "\n".join(pins), [sys.executable, "-m", "venv", VENV], pip)
    shutil.copytree(SCRIPTS, NODE, dirs_exist_ok=True)
    npm = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel", "error"]
    _install(NODE, (SCRIPTS / "package.json").read_text(), npm)


def _install(folder: Path, pins: str, *commands: list) -> None:
    stamp = folder / "installed"
    if stamp.exists() and stamp.read_text() == pins:
        return
    print(f"Installing into {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    for command in commands:
        subprocess.run(command, cwd=folder, check=True)
    stamp.write_text(pins)


@contextmanager
def _serving(command: list, port: int, **environment: str) -> Iterator[Ask]:
    # The developer's own variables stay out, so that none can name another Redis.
    environment["PATH"] = os.environ["PATH"]
    process = subprocess.Popen(command, cwd=CACHE, env=environment, start_new_session=True)
    http = requests.Session()
    http.trust_env = False

    def ask(method: str, path: str) -> requests.Response:
        answer = http.request(method, f"http://127.0.0.1:{port}{path}", timeout=300)
        assert answer.ok, answer.text
        return answer

    def answers() -> requests.Response | None:
        assert process.poll() is None, f"{command[0]} did not start"
        with suppress(requests.ConnectionError):
            return ask("GET", "/")

    try:
        eventually(answers, 60)
        yield ask
    finally:
        http.close()
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _rq_dashboard(server: RedisServer, queues: Sequence[str]) -> AbstractContextManager[Ask]:
    """With one worker of eight threads, as the rig's qdeck has. It finds the queues by itself."""
    port = free_port()
    options = f"--bind 127.0.0.1:{port} --workers 1 --threads 8 --no-control-socket --log-level warning"
    command = [VENV / "bin/gunicorn", *options.split(), "rq_dashboard.app:create_app()"]
    return _serving(command, port, RQ_DASHBOARD_REDIS_URL=server.url, RQ_DASHBOARD_URL_PREFIX="/")


def _bull_board(server: RedisServer, queues: Sequence[str]) -> AbstractContextManager[Ask]:
    port = free_port()
    command = ["node", NODE / "serve.cjs", str(server.port), str(port), *queues]
    return _serving(command, port, NODE_ENV="production")


def _seed_bullmq(state: str, server: RedisServer, count: int, queues: Sequence[str] = ("mail",)) -> None:
    subprocess.run(["node", NODE / "seed.cjs", str(server.port), state, str(count), *queues], check=True)


RQ_DASHBOARD = Rival(
    "rq-dashboard",
    "RQ",
    _rq_dashboard,
    enqueue=lambda server, count, queues: seeding.enqueue_rq_jobs(server.client, count, queues),
    fail=lambda server, count: seeding.fail_rq_jobs(server.client, count),
    overview=("GET", "/0/data/queues.json"),
    retry=("POST", "/requeue/mail"),
    purge=("POST", "/queue/mail/queued/empty"),
    waiting_key="rq:queue:mail",
    dead_key="rq:failed:mail",
)
BULL_BOARD = Rival(
    "bull-board",
    "BullMQ",
    _bull_board,
    enqueue=partial(_seed_bullmq, "waiting"),
    fail=partial(_seed_bullmq, "failed"),
    overview=("GET", "/api/queues?page=1&jobsPerPage=10"),
    retry=("PUT", "/api/queues/mail/retry/failed"),
    purge=("PUT", "/api/queues/mail/empty"),
    waiting_key="bull:mail:wait",
    dead_key="bull:mail:failed",
)
