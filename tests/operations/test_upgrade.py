"""released/0.1.0 holds a store, a Redis and an export file as 0.1.0 left them. They are never made again.

Each queue began with the same 60 dead letters. Three operations were stopped half way by the end of their
process: a paced requeue, an undo, and a filtered requeue that had set other dead letters aside.
"""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from queues import codec
from queues.broker.keys import own_key
from queues.messages.files import MessageFile
from queues.model.keys import digest
from queues.operations.executor import Executor
from queues.operations.plan import Plan
from tests.support.operations import MAIL, finished, numbered, start, undo
from tests.support.released import load_released

RELEASED = Path(__file__).parent / "released/0.1.0"
NAMES = ["purged", "filtered", "trimmed", "paced", "sifted", "undoing"]
LETTERS = [b"%d %s" % (number, b"junk" if number % 3 else b"smtp") for number in range(60)]


@pytest.fixture
def deck(server, r, tmp_path, open_deck):
    load_released(RELEASED, tmp_path, r)
    config = f'[[server]]\nname = "default"\nid = "kept"\nurl = "{server.url}"\n'
    return open_deck(
        config + "".join(f'[[queue]]\nname = "{n}"\npop = "right"\ndead = "{n}:dead"\n' for n in NAMES)
    )


def held(r, key):
    return r.zrange(key, 0, -1) if r.type(key) == b"zset" else r.lrange(key, 0, -1)[::-1]


def newest(deck, queue):
    return deck.store.operations.recent(1, queue=queue)[0]


@pytest.mark.parametrize("queue", ["purged", "filtered", "trimmed"])
def test_what_was_deleted_is_restored(r, deck, queue):
    deleted = newest(deck, queue)
    assert (undo(deck, deleted).changed, held(r, f"{queue}:dead")) == (deleted.changed, LETTERS)


def test_what_was_stopped_half_way_is_finished(r, deck):
    deck.upkeep.tend(deck.catalog.clients["default"])
    ended = [finished(deck, newest(deck, queue)) for queue in ("paced", "sifted", "undoing")]
    assert [(each.status, each.changed, each.gone) for each in ended] == [
        ("done", 60, 0),
        ("done", 20, 0),
        ("done", 50, 0),
    ]
    assert (held(r, "paced"), held(r, "undoing:dead"), held(r, "sifted")) == (LETTERS, LETTERS, LETTERS[::3])
    assert (held(r, "sifted:dead"), r.keys("*:aside")) == ([body for body in LETTERS if b"junk" in body], [])


def test_messages_in_an_aside_key_go_back_though_no_operation_is_left(r, deck):
    deck.store.operations.update(newest(deck, "sifted").id, status="failed")
    deck.upkeep.tend(deck.catalog.clients["default"])
    assert held(r, "sifted:dead") == [body for body in LETTERS if body not in held(r, "sifted")]


def test_an_export_file_is_imported(r, deck):
    with (RELEASED / "export.jsonl").open("rb") as file:
        asked = deck.operations.upload(MessageFile(file), {"queue": "purged"})
    finished(deck, deck.operations.start(asked, "tester"))
    assert held(r, "purged") == LETTERS


def test_a_requeue_whose_fast_path_had_given_up_in_0_2_0_picks_the_rest(r, open_deck, monkeypatch):
    r.lpush("mail:dead", *numbered(10))
    deck = open_deck(MAIL)
    with monkeypatch.context() as patch:
        patch.setattr(Executor, "run", lambda *arguments: None)
        stopped = start(deck, "requeue", all=True)
    span = asdict(codec.load(Plan, stopped.plan).key_ranges[0].span)
    span["anchor"], span["landmarks"] = span.pop("marker"), span.pop("spare_markers")
    r.lmove("mail:dead", "mail", "RIGHT", "LEFT")
    receipt = {"batch": 1, "stamp": "released", "leg": 3, "span": span, "changed": 1}
    r.set(own_key(b"mail:dead", stopped.id, "receipt"), json.dumps(receipt))
    r.lpush("mail:dead", "later")
    deck.executor.run(stopped, resumed=True)
    assert finished(deck, stopped).changed == 10
    assert (held(r, "mail"), held(r, "mail:dead")) == (numbered(10), [b"later"])


def test_a_request_that_is_sent_again_with_its_key_finds_the_operation_of_an_earlier_release(deck):
    earlier = newest(deck, "purged")
    key = f"given:{digest(repr(([earlier.server_id], 'k')).encode())}"
    deck.store.operations.update(earlier.id, key=key)
    assert start(deck, "delete", "purged", state="dead", all=True, key="k").id == earlier.id
