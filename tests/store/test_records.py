import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from queues.errors import Conflict, NotFound
from queues.model.measures import Point
from queues.model.queue import DiscoveredKey, QueueSettings, State
from queues.model.sample import QueueStats, Sample
from queues.store import tables
from queues.store.alerts import Alert, AlertPhase, Mute, Transition
from queues.store.history import DAY, HOUR, TIERS, series_of
from queues.store.notifications import AlertEvent, Delivery, Notification
from queues.store.operations import Operation, Status
from queues.store.people import ApiToken, User

# Past 2038, where a time no longer fits 32 bits.
LATER = 700_000 * HOUR
SERIES = series_of("s", "q")
PLACE = {"server_id": "s", "server": "default", "queue_id": "q", "queue": "队列", "layout": "plain"}


def alert(id, **values):
    usual = {"open_key": id, "rule_id": "r", "routes": "[]", "status": AlertPhase.PENDING, "summary": "deep"}
    return Alert(id=id, since=1, **PLACE | usual | values)


def news(id):
    return AlertEvent(id, time.time(), "firing", "[]", "headline", "detail")


def notice(id):
    return Notification(id, time.time(), "target", "json", "firing", "title", "body")


def operation(id, **values):
    usual = {"key": id, "request": "", "state": "dead", "action": "delete", "summary": "", "actor": "ann"}
    usual |= {"started_at": time.time(), "total": 2**40, "plan": "", "progress": ""}
    return Operation(id=id, **PLACE | usual | {"owner": "a", "owned_until": time.time() + 60} | values)


def sample(at, **depths):
    queue_stats = [
        QueueStats("default", "plain", id, id, counts={State.WAITING: n}) for id, n in depths.items()
    ]
    return Sample(at, at, tuple(queue_stats))


def at_once(call):
    with ThreadPoolExecutor(6) as pool:
        return list(pool.map(call, "uvwxyz"))


def test_history_keeps_the_peak_and_the_floor_in_every_tier(store):
    store.history.add({SERIES: Point(LATER, waiting=2**40, lowest_backlog=5)})
    store.history.add({SERIES: Point(LATER, waiting=1, dead=3, lowest_backlog=7)})
    store.history.add(
        {SERIES: Point(LATER + 10, waiting=2, lowest_backlog=-4), 1: Point(LATER + 10, dead=99)}
    )
    read = {step: store.history.read([SERIES], step, LATER, LATER + 10)[SERIES] for step in TIERS}
    assert read.pop(10) == [
        Point(LATER, 2**40, dead=3, lowest_backlog=5),
        Point(LATER + 10, 2, lowest_backlog=-4),
    ]
    assert list(read.values()) == [[Point(LATER, 2**40, dead=3, lowest_backlog=-4)]] * 3


def test_history_ages_out_of_the_fine_tiers_first(store):
    store.history.fill(SERIES, LATER, lambda at: Point(at, waiting=1))
    store.history.add({SERIES: Point(LATER + 2 * DAY, waiting=1)})
    left = [step for step in TIERS if store.history.read([SERIES], step, LATER - DAY, LATER)[SERIES]]
    assert left == [300, HOUR]


def test_an_alert_opens_fires_and_resolves_once_however_many_samplers_try(store):
    at_once(lambda id: store.alerts.apply([Transition(None, alert(id, open_key="same"))]))
    [pending] = store.alerts.open("s")
    firing = replace(pending, status=AlertPhase.FIRING, fired_at=time.time(), announced_at=time.time())
    at_once(lambda id: store.alerts.apply([Transition(pending, firing, news(id))]))
    assert store.alerts.fired_since("s", "q", 0) == [firing]
    resolved = replace(firing, status=AlertPhase.RESOLVED, open_key=None, resolved_at=time.time())
    at_once(lambda id: store.alerts.apply([Transition(firing, resolved, news(id * 2))]))
    assert (store.alerts.open(), store.alerts.resolved(5)) == ([], [resolved])
    assert len(store.notifications.events()) == 2


def test_a_pending_alert_is_listed_last_and_leaves_no_trace(store):
    pending, firing = alert("p"), alert("f", status=AlertPhase.FIRING, fired_at=time.time())
    store.alerts.apply([Transition(None, pending), Transition(None, firing)])
    assert store.alerts.open() == [firing, pending]
    store.alerts.apply([Transition(pending, None)])
    assert store.alerts.open() == [firing]


def test_rules_and_mutes_are_replaced_by_name(store):
    now = time.time()
    for id, depth in (("a", 1), ("b", 2), ("a", 3)):
        store.alerts.save_rule(id, {"depth_above": depth}, "ann")
        store.alerts.mute(Mute(id, now + depth, "ann", queue="mail*"))
    store.alerts.delete_rule("b")
    assert store.alerts.rules() == {"a": {"depth_above": 3}}
    assert store.alerts.mutes(now + 2.5) == [Mute("a", now + 3, "ann", queue="mail*")]


def test_a_notice_is_made_once_claimed_once_and_stays_sent(store):
    store.alerts.apply([Transition(None, alert("a"), news("n"))])
    made_from = store.notifications.events()
    at_once(lambda id: store.notifications.post([notice(id)], made_from))
    [only] = store.notifications.waiting()
    assert sum(at_once(lambda _: store.notifications.reserve(only, 5))) == 1
    store.notifications.settle(only, Delivery.SENT, 0, None)
    store.notifications.settle(only, Delivery.WAITING, 9, "late")
    assert store.notifications.recent(5) == [replace(only, status=Delivery.SENT, attempts=1)]


def test_operations_with_one_key_are_one_operation(store):
    [only] = set(at_once(lambda id: store.operations.add(operation(id, key="same"))))
    assert store.operations.recent(9) == [only] == [store.operations.with_key("same")]


def test_an_orphan_is_adopted_once_and_its_old_owner_cannot_report(store):
    records = store.operations
    records.add(operation("o"))
    assert records.adopt("s", "b") == []
    records.renew(["o"], "a", -1)
    [[adopted]] = filter(None, at_once(lambda owner: records.adopt("s", owner)))
    assert records.report("o", "a", changed=1) is None
    assert records.queues_touched("s", 0) == {"q"}
    ended = records.report("o", adopted.owner, changed=2, status=Status.DONE, ended_at=50)
    assert (records.changed_since("s", 50, "q"), records.changed_since("s", 51)) == ([ended], [])


def test_trash_is_either_undone_once_or_freed(store):
    records = store.operations
    for id in ("kept", "freed"):
        records.add(operation(id, status=Status.DONE, trash_until=time.time() + 60))
    records.add(operation("undo", undoes="kept"), reserving=["kept"])
    assert [records.give_up_undo(id) for id in ("kept", "freed")] == [False, True]
    for id in ("kept", "freed"):
        with pytest.raises(Conflict):
            records.add(operation("again", undoes=id), reserving=[id])
    with pytest.raises(NotFound):
        records.get("again")
    assert [each.id for each in records.expired_trash("s")] == ["freed"]


def test_activity_is_filtered_by_literal_text_in_any_case(store):
    for at, actor in enumerate(["Ann_B", "annxb", "ann_b"], 1):
        store.operations.add(operation(f"o{at}", actor=actor, started_at=at))
    assert [each.id for each in store.operations.recent(9, None, {"actor": "ann_"})] == ["o3", "o1"]
    assert [each.id for each in store.operations.recent(1, 3, action="delete")] == ["o2"]


def test_text_that_a_database_cannot_hold_is_kept_readable(store):
    store.operations.add(operation("o", summary="a\0b", note="\ud800"))
    [found] = store.operations.recent(9, None, {"summary": "a\0"})
    assert (found.summary, found.note) == ("a\ufffdb", r"\ud800")


def test_scratch_is_swept_unless_a_running_operation_may_need_it(store):
    scratch, old = store.scratch, time.time() - 2 * HOUR
    scratch.add_chunk("u", 0, 2, b"\xff\0")
    scratch.add_chunk("u", 2, 3, b"")
    scratch.add_chunk("dropped", 0, 1, b"x")
    scratch.drop_upload("dropped")
    scratch.save_grouping("g", "first")
    scratch.save_grouping("g", "second")
    assert (scratch.grouping("g"), scratch.chunk("dropped", 0)) == ("second", None)
    for table in (tables.uploads, tables.groupings):
        store.database.change(table.update().values(at=old))
    store.operations.add(operation("o", started_at=old))
    scratch.sweep()
    assert (scratch.chunk("u", 1), scratch.upload_length("u")) == ((0, b"\xff\0"), 5)
    assert scratch.grouping("g") is None
    store.operations.update("o", status=Status.DONE)
    scratch.sweep()
    assert scratch.upload_length("u") == 0


def test_a_name_belongs_to_one_user_and_one_token(store):
    people, user, token = (
        store.people,
        User("zoë", "viewer", None, "n", 1),
        ApiToken("ci", "admin", "h", "a", 1),
    )
    assert [people.add(each) for each in (user, user, token, token)] == [True, False, True, False]
    assert [people.update_user(name, role="admin") for name in ("zoë", "bob")] == [True, False]
    assert people.users("zoë") == [replace(user, role="admin")]
    assert (people.tokens("h"), people.tokens("other")) == ([token], [])
    assert people.remove_user("zoë") and people.remove_token("ci")
    assert people.users() == people.tokens() == []


def test_a_repeated_guess_counts_once_within_its_window(store):
    for guess in "aabc":
        store.people.note_guess("x", guess, 60)
    store.people.forget_guess("c")
    assert [store.people.guesses(*asked) for asked in (("x", 60), ("x", -1), ("y", 60))] == [2, 0, 0]


def test_the_catalog_keeps_any_key_and_revises_at_each_change(store):
    catalog, found = store.catalog, [DiscoveredKey("plain", key, "list") for key in (b"\xff\0", b"\xff", b"")]
    revisions = [catalog.revision("s")]
    catalog.save("s", found)
    revisions.append(catalog.revision("s"))
    catalog.set("s", "q", pop="left")
    catalog.set("s", "q", pop="right")
    revisions.append(catalog.revision("s"))
    assert (set(catalog.discovered_keys("s")), catalog.discovered_keys("t")) == (set(found), {})
    catalog.forget_unseen("s", time.time() + 1)
    assert (catalog.discovered_keys("s"), catalog.settings("s")) == ({}, {"q": QueueSettings("right")})
    assert len({*revisions, catalog.revision("s")}) == 4


def test_workers_save_the_same_findings_in_any_order(store):
    found = [DiscoveredKey("plain", b"%d" % n, "list") for n in range(400)]
    at_once(lambda id: store.catalog.save("s", found[:: 1 if id in "uwy" else -1]))
    assert set(store.catalog.discovered_keys("s")) == set(found)


def test_a_fresher_reading_lies_over_the_sample_until_the_next(store):
    samples = store.samples
    assert samples.latest("s") is None
    samples.save("s", sample(1, a=1, b=1))
    samples.save("s", sample(2, a=7), "a")
    assert (samples.latest("s"), samples.whole("s")) == (sample(1, a=7, b=1), sample(1, a=1, b=1))
    samples.save("s", sample(3, a=2, b=2))
    assert samples.latest("s") == sample(3, a=2, b=2)


def test_a_lease_has_one_holder_until_it_lapses_or_is_released(store):
    leases = store.leases
    assert [leases.hold("x", holder, 60) for holder in ("a", "b", "a")] == [True, False, True]
    leases.hold("x", "a", -1)
    assert [leases.hold("x", holder, 60) for holder in ("b", "a")] == [True, False]
    leases.release("b")
    assert sum(at_once(lambda holder: leases.hold("x", holder, 60))) == 1
