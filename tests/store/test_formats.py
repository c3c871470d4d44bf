"""formats/keep.py says how to add a format."""

import json
import sqlite3
import zlib
from contextlib import closing

import psycopg
import pytest

from queues import codec
from queues.broker.progress import Progress
from queues.deck import Deck
from queues.model.other_keys import Classification, KeyClass
from queues.model.queue import End, State
from queues.operations.plan import Plan
from queues.store import Store
from queues.store.changes import Subject
from queues.store.database import FORMAT
from queues.store.history import TIERS, series_of
from queues.store.notifications import About
from tests.store.formats.keep import ABOUT, ATTEMPTS, HERE, PASSWORD, settings
from tests.support.people import begin_sign_in

DUMPS = sorted(path.name for path in HERE.glob("*.sql"))


def test_todays_format_is_kept_for_both_databases():
    assert {f"{FORMAT}.sqlite.sql", f"{FORMAT}.postgresql.sql"} <= set(DUMPS)


@pytest.mark.parametrize("name", DUMPS)
def test_a_kept_store_opens_and_all_of_it_reads_back(name, postgres, server, tmp_path, cleanup):
    url, dump = postgres.fresh() if ".postgresql." in name else None, (HERE / name).read_text()
    if url:
        with psycopg.connect(url) as connection:
            connection.execute(dump)
    else:
        with closing(sqlite3.connect(tmp_path / "qdeck.sqlite")) as connection:
            connection.executescript(dump)
    deck = cleanup.enter_context(closing(Deck(settings(server.url, tmp_path, url))))
    store, server_id, mail = deck.store, deck.catalog.clients["default"].id, deck.catalog.find("mail")

    assert (mail.bins[State.WAITING][0].head, mail.bins[State.DEAD][0].key) == (End.RIGHT, b"mail:dead")
    sample = store.samples.latest(server_id)
    assert sample.by_id[mail.id].counts[State.WAITING] >= 3 and sample.vitals.used and sample.firing_alerts
    for step in TIERS:
        [points] = store.history.read(
            [series_of(server_id, mail.id)], step, sample.at - 60, sample.at
        ).values()
        assert max(point.dead for point in points) == 50
    [rule] = store.alerts.rules()
    assert rule in [each.id for each in deck.alerts.rules()]
    alerts = [(a.queue, a.status, a.rule_id.partition(":")[0], a.severity) for a in deck.alerts.listed(9)]
    assert ("mail", "firing", rule, "critical") in alerts
    if name >= "0009":
        [policy] = deck.policies.listed()
        assert (policy.policy.after, policy.standings[0].state.pending > 0) == (86400, True)
        assert store.attempts("kept", "mail", "dead").of(["i1"]) == {"i1": ATTEMPTS}
        assert [About.load(each.about) for each in store.notifications.incidents([ABOUT.key])] == [ABOUT]
        assert [each.browser for each in deck.people.open_sign_ins("ann")] == ["a browser"]
        assert store.people.overrides()["bob@example.com"].role is None
        changes = store.changes.recent(9, None, {}, list(Subject))
        assert [each.action for each in changes][-3:] == ["rule", "token", "user"]
    assert begin_sign_in(deck.people, "ann", PASSWORD)().role == "operator"
    assert [(each.name, each.role) for each in store.people.tokens()] == [("ci", "viewer")]

    running, deleted = store.operations.recent(9)
    plan, progress = codec.load(Plan, deleted.plan), codec.load(Progress, deleted.progress)
    assert (plan.queue.id, bool(plan.undo), plan.total, progress.changed) == (mail.id, True, 10, 10)
    assert deleted.trash_until > deleted.ended_at and not deleted.undone_by
    plan, progress = codec.load(Plan, running.plan), codec.load(Progress, running.progress)
    assert (plan.action, plan.rate, plan.scope, progress.finished) == ("requeue", 0.1, 40, False)
    assert [each.id for each in store.operations.adopt(server_id, "heir")] == [running.id]


def test_the_other_keys_of_format_0009_keep_their_classification(tmp_path, cleanup):
    judgement = {"verdict": "Capped list", "evidence": "It is trimmed."}
    group = {"pattern": "feed:*", "kind": "list", "judgement": judgement, "count": 3, "examples": []}
    body = zlib.compress(json.dumps({"groups": [group]}).encode())
    with closing(sqlite3.connect(tmp_path / "qdeck.sqlite")) as connection, connection:
        connection.executescript((HERE / "0009.sqlite.sql").read_text())
        connection.execute("INSERT INTO other_keys VALUES ('kept', 'stamp', ?)", [body])
    store = Store(tmp_path)
    cleanup.callback(store.database.engine.dispose)
    [kept] = store.catalog.groups("kept")
    assert (kept.count, kept.classification) == (3, Classification(KeyClass.CAPPED, "It is trimmed."))
