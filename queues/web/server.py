"""How gunicorn runs qdeck."""

import gc
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from queues.config.load import load_settings
from queues.config.schema import Settings
from queues.deck import Deck
from queues.errors import Problem
from queues.web.app import create_app


def options(settings: Settings, *, show_token: bool = False) -> dict[str, Any]:
    # Opening the store first reports a bad one once, and migrates it before the workers start.
    # A child does it, or every worker would inherit the memory that a migration takes.
    with ProcessPoolExecutor(1, get_context("fork")) as child:
        token = child.submit(_admin_token, settings).result()
    # A token that the operator chose stays out of the logs.
    query = f"signin?token={token}" if show_token or not settings.token else ""

    def when_ready(arbiter: Any) -> None:
        address = arbiter.LISTENERS[0].getsockname()
        host, port = address[:2] if isinstance(address, tuple) else ("localhost", settings.port)
        print(f"qdeck is ready: http://{_bracketed(host)}:{port}/{query}", flush=True)

    def worker_exit(arbiter: Any, worker: Any) -> None:
        if app := getattr(worker, "wsgi", None):
            app.extensions["deck"].close()

    return {
        "bind": f"{_bracketed(settings.host)}:{settings.port}",
        "workers": settings.workers,
        "worker_class": "queues.web.worker.GunicornWorker",
        # They start as needed. Most that are busy only wait: for a slow client, or a Redis that hangs.
        "threads": 200,
        "graceful_timeout": 10,
        "limit_request_line": 8190,
        "loglevel": "warning",
        "control_socket_disable": True,
        "forwarded_allow_ips": ",".join(map(str, settings.proxy.addresses))
        if settings.proxy
        else "127.0.0.1,::1",
        "when_ready": when_ready,
        "worker_exit": worker_exit,
    }


def _admin_token(settings: Settings) -> str:
    with closing(Deck(settings)) as deck:
        return deck.people.admin_token


def options_from_environment() -> dict[str, Any]:
    try:
        return options(load_settings())
    except Problem as problem:
        sys.exit(f"Error: {problem}")


def serve(settings: Settings, *, demo: bool = False) -> None:
    values = options(settings, show_token=demo)
    if demo:
        # gunicorn takes SIGHUP as an order to reload, and so would outlive its terminal.
        values["on_reload"] = lambda arbiter: signal.raise_signal(signal.SIGTERM)
    _GunicornApplication(values, lambda: create_app(settings, demo=demo)).run()


class _GunicornApplication(BaseApplication):  # type: ignore[misc]
    def __init__(self, values: dict[str, Any], build: Callable[[], Flask]) -> None:
        self._values, self._build = values, build
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._values.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        app = self._build()
        # What has been imported lives for good. A full collection that walks it stops a request for 50 ms.
        gc.freeze()
        # A sample makes thousands of short-lived objects. At the default of 700, each would be walked.
        gc.set_threshold(10_000)
        return app


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
