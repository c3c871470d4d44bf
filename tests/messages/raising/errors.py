"""Errors as real libraries raise them, each with its kind: what an operator would call one cause."""

import asyncio
import json
import socket
import subprocess
import threading
import traceback
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from string import ascii_lowercase
from uuid import UUID

import pydantic
import requests
import sqlalchemy as sql

HERE = Path(__file__).parent
SCHEMA = "CREATE TABLE users (email TEXT UNIQUE, name TEXT NOT NULL, age INT CHECK (age > 0))"


class Answering(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(int(self.headers["Wanted"]))
        self.end_headers()

    def log_message(self, *_):
        pass


class User(pydantic.BaseModel):
    name: str
    age: int = pydantic.Field(gt=0)


def in_a_group(*errors):
    async def fail(error):
        raise error

    async def run():
        async with asyncio.TaskGroup() as group:
            for error in errors:
                group.create_task(fail(error))

    asyncio.run(run())


def wrapped(run):
    try:
        run()
    except Exception as error:
        raise RuntimeError("job failed") from error


def after_a_miss(error):
    try:
        {}["cached"]
    except KeyError:
        raise error  # noqa: B904


def raised(count):
    """(kind, text) for `count` errors of each kind."""
    with ExitStack() as stack:
        refusing, silent = (stack.enter_context(closing(socket.socket())) for _ in range(2))
        refusing.bind(("127.0.0.1", 0))
        silent.bind(("127.0.0.1", 0))
        silent.listen(count * 2)
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Answering))
        threading.Thread(target=server.serve_forever).start()
        stack.callback(server.shutdown)
        session = stack.enter_context(requests.Session())
        session.trust_env = False
        engine = sql.create_engine("sqlite://")
        stack.callback(engine.dispose)
        database = stack.enter_context(engine.connect())
        database.execute(sql.text(SCHEMA))
        ports = refusing.getsockname()[1], silent.getsockname()[1], server.server_port
        for kind, run in _python_kinds(session, database, *ports).items():
            for number in range(count):
                try:
                    run(number)
                except Exception:
                    yield f"Python: {kind}", traceback.format_exc()
        for program, script in (("node", "errors.js"), ("ruby", "errors.rb")):
            lines = subprocess.check_output([program, HERE / script, str(count), str(ports[0])], text=True)
            yield from ((f"{program}: {kind}", text) for kind, text in map(json.loads, lines.splitlines()))


def _python_kinds(session, database, refusing, silent, answering):
    random = Random(11)

    def word():
        return "".join(random.choices(ascii_lowercase[6:], k=7))

    def get(port, status=200, timeout=30):
        url = f"http://127.0.0.1:{port}/orders/{UUID(int=random.getrandbits(128))}?user={word()}"
        session.get(url, headers={"Wanted": str(status)}, timeout=(30, timeout)).raise_for_status()

    def insert(*rows):
        database.execute(sql.text("INSERT INTO users VALUES (:email, :name, :age)"), list(rows))

    def user(**fields):
        return {"email": f"{word()}@example.com", "name": word(), "age": random.randint(1, 99)} | fields

    statuses = (400, 401, 403, 404, 409, 422, 429, 500, 502, 503, 504)
    return {
        **{f"HTTP {status}": lambda _, status=status: get(answering, status) for status in statuses},
        "refused": lambda _: get(refusing),
        "read timeout": lambda n: get(silent, timeout=0.001 + n / 10**5),
        "not unique": lambda _: insert(*[user()] * 2),
        "null": lambda _: insert(user(name=None)),
        "check": lambda n: insert(user(age=-n)),
        "no table": lambda n: database.execute(sql.text(f"SELECT {n} FROM orders")),
        "no other table": lambda n: database.execute(sql.text(f"SELECT {n} FROM invoices")),
        "no name": lambda n: User(age=n + 1, note=word()),
        "no age": lambda _: User(name=word()),
        "age is text": lambda _: User(name=word(), age=word()),
        "age too low": lambda n: User(name=word(), age=-n),
        "group of timeouts": lambda n: in_a_group(
            *(TimeoutError(f"after {at} s") for at in range(n % 3 + 1))
        ),
        "group of keys": lambda _: in_a_group(KeyError("to")),
        "group of both": lambda _: in_a_group(*random.sample([KeyError("to"), TimeoutError()], 2)),
        "wrapped division": lambda n: wrapped(lambda: n / 0),
        "wrapped key": lambda _: wrapped(lambda: {}["to"]),
        "timeout after a miss": lambda _: wrapped(lambda: after_a_miss(TimeoutError("slow"))),
        "denied after a miss": lambda _: wrapped(lambda: after_a_miss(PermissionError("no"))),
        "no key to": lambda _: {}["to"],
        "no key from": lambda _: {}["from"],
        "bad integer": lambda _: int(word()),
        "cut JSON": lambda n: json.loads('{"id": ' + "1" * (n + 1)),
        "bad byte": lambda n: (b"a" * n + b"\xff").decode(),
        "no file": lambda _: (HERE / f"uploads/{random.getrandbits(64):x}.pdf").read_bytes(),
    }
