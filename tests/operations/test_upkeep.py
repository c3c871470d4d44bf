"""What the leading worker does with operations that nobody is running."""

import threading
from dataclasses import replace

import pytest

from queues.errors import Conflict
from queues.operations.executor import Executor
from queues.operations.request import ActionRequest
from queues.operations.service import OperationService
from tests.support.operations import MAIL, act, finished, numbered, start, undo
from tests.support.processes import eventually


def tend(deck):
    deck.upkeep.tend(deck.catalog.clients["default"])


@pytest.mark.parametrize(
    "config",
    [MAIL + "read_only = true", 'read_only_queues = ["ma*"]\n' + MAIL, "read_only = true\n" + MAIL],
    ids=["queue", "pattern", "qdeck"],
)
def test_a_stopped_requeue_is_halted_once_its_queue_is_read_only(r, open_deck, config):
    r.lpush("mail:dead", *numbered(100))
    first = open_deck()
    running = start(first, "requeue", all=True, max_depth=10)
    eventually(lambda: r.llen("mail"))
    first.close()
    r.delete("mail")
    deck, before = open_deck(config), {key: r.dump(key) for key in r.scan_iter()}
    tend(deck)
    done = finished(deck, running)
    assert (done.status, done.changed, done.note.startswith("Halted"), "read-only" in done.note) == (
        "failed",
        10,
        True,
        True,
    )
    assert {key: r.dump(key) for key in r.scan_iter()} == before
    writable = open_deck()
    writable.store.operations.update(done.id, owned_until=0)
    tend(writable)
    eventually(lambda: not writable.store.operations.get(done.id).unsettled)
    assert (writable.store.operations.get(done.id).note, r.llen("mail:dead")) == (done.note, 90)


def test_a_plan_is_dropped_once_its_undo_has_lapsed_and_its_audit_line_stays(r, open_deck):
    r.lpush("mail", *numbered(4))
    lasting = act(open_deck(), "delete", state="waiting", all=True, limit=1)
    deck = open_deck(undo_window="1ms")
    lapsed = act(deck, "delete", state="waiting", all=True)
    eventually(lambda: tend(deck) or not deck.store.operations.get(lapsed.id).plan)
    assert deck.store.operations.get(lapsed.id) == replace(
        lapsed, plan="", progress="", trash_until=None, prune_at=None
    )
    with pytest.raises(Conflict, match="time has passed"):
        undo(deck, lapsed)
    assert undo(deck, lasting).changed == 1


def test_a_trash_that_cannot_be_freed_is_logged_and_the_others_are_freed(server, r, open_deck, caplog):
    r.execute_command("ACL", "SETUSER", "qdeck", "on", ">secret", "~*", "+@all")
    deck = open_deck(url=server.url.replace("//", "//qdeck:secret@"), undo_window="1ms")
    purges = []
    for _ in range(3):
        r.lpush("mail", "a")
        purges.append(act(deck, "delete", state="waiting", all=True))
    allowed = [f"~*{each.id}*" for each in (purges[0], purges[2])]
    r.execute_command("ACL", "SETUSER", "qdeck", "resetkeys", "~mail*", *allowed)
    tend(deck)
    assert [key.decode().split(":")[2] for key in r.keys("*:trash")] == [purges[1].id]
    assert purges[1].id in caplog.text


def test_an_operation_whose_thread_has_ended_before_the_handover_is_handed_over_too(r, deck):
    r.lpush("mail:dead", "a", "b")
    stopping = threading.Event()
    executor = Executor(deck.catalog, deck.store, "leaving", stopping, lambda queue: None)
    service = OperationService(deck.catalog, deck.store, executor, deck.upkeep)
    running = service.start(ActionRequest(action="requeue", queue="mail", all=True, max_depth=1), "tester")
    stopping.set()
    eventually(lambda: not executor.at_work)
    executor.hand_over()
    handed_over = deck.store.operations.get(running.id)
    assert handed_over.running and handed_over.owned_until <= deck.clock.now()
