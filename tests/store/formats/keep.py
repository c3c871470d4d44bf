"""Dumps a store of today's format for each database: `python -m tests.store.formats.keep`.

Run it after adding a migration, and commit the two new files. A released format's dumps are never made
again. If the format holds something new, add it to `fill`, and read it back in test_formats.py.
"""

import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from queues.deck import Deck
from queues.model.role import Role
from queues.model.severity import Severity
from queues.operations.request import ActionRequest
from queues.policies.policy import PolicyKind
from queues.store.attempts import Attempts
from queues.store.database import FORMAT
from queues.store.notifications import About, Incident
from queues.store.people import Override
from tests.support.operations import act, settings_for
from tests.support.people import begin_sign_in
from tests.support.postgres import Postgres, program
from tests.support.processes import RedisServer, eventually

HERE = Path(__file__).parent
PASSWORD = "ann's kept password"
ABOUT = About("kept", Severity.ERROR, "stalled", "link", 1, None, "default", "mail", "plain")

ATTEMPTS = Attempts("i1", 2, at=1, gave_up=1, seen_at=2**40)


def settings(redis_url, folder, database_url):
    """The server's id ties the stored rows to it on any port."""
    config = 'poll = "200ms"\nundo_window = "365d"\n'
    config += f'[[server]]\nname = "default"\nid = "kept"\nurl = "{redis_url}"'
    return settings_for(redis_url, folder, config, database_url=database_url)


def fill(deck, r):
    r.lpush("mail", "a", "b", "c")
    r.lpush("mail:dead", *range(50))
    deck.people.add_user("ann", Role.OPERATOR, PASSWORD, "root")
    begin_sign_in(deck.people, "ann", PASSWORD)
    deck.store.people.set_override(Override("bob@example.com", None, "ann", 1))
    deck.people.add_token("ci", Role.VIEWER, "ann")
    deck.alerts.save_rule(None, {"queue": "mail", "depth_above": 2}, "ann")
    deck.store.notifications.post([], are_open=[Incident(ABOUT.key, "pager", ABOUT.dump())])
    deck.policies.save(deck.policies.parse(PolicyKind.RETRY, {"queue": "mail", "after": "1d"}, "ann"))
    deck.store.attempts("kept", "mail", "dead").save([ATTEMPTS])
    deck.start()
    eventually(lambda: deck.policies.listed()[0].standings[0].state.pending)
    eventually(lambda: any(each.fired_at for each in deck.alerts.listed(0)))
    deck.catalog.remember(deck.catalog.find("mail"), pop="right", dead_oldest="right")
    act(deck, "delete", state="dead", all=True, limit=10)
    running = deck.operations.start(ActionRequest(action="requeue", queue="mail", all=True, rate=0.1), "ann")
    assert running.running


def make(database_url, folder):
    server = RedisServer(folder / "redis")
    try:
        with closing(Deck(settings(server.url, folder, database_url))) as deck:
            fill(deck, server.client)
    finally:
        server.stop()


def keep(database, text):
    with (HERE / f"{FORMAT}.{database}.sql").open("x") as file:
        file.write(text)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, closing(Postgres()) as postgres:
        make(None, Path(name))
        with closing(sqlite3.connect(Path(name) / "qdeck.sqlite")) as connection:
            keep("sqlite", "\n".join(connection.iterdump()) + "\n")
        make(url := postgres.fresh(), Path(name))
        dump = subprocess.check_output([program("pg_dump"), "--inserts", "--no-owner", url], text=True)
        # Comments, psql's own commands and session settings differ between versions of PostgreSQL.
        keep("postgresql", re.sub(r"(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.*|)\n", "", dump))
