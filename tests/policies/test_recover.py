from tests.support.policies import runs, standing

POP = '[[queue]]\nname = "mail"\npop = "right"\n'


def recover(held_for="10s", max_attempts=2):
    return f'[[recover]]\nqueue = "mail"\nheld_for = "{held_for}"\nmax_attempts = {max_attempts}\n'


def make_idle(r, group):
    """Redis times a pending entry by its own clock."""
    ids = [each["message_id"] for each in r.xpending_range("mail", group, "-", "+", 10)]
    r.xclaim("mail", group, "w1", 0, ids, idle=60_000, justid=True)


def test_what_a_list_worker_keeps_abandoning_is_requeued_and_then_dead(r, background, healing):
    r.lpush("mail:processing:w1", "stuck")
    deck = healing(recover(), queues=POP)
    for _ in range(2):
        assert background.until(lambda: r.lmove("mail", "mail:processing:w1", "RIGHT", "LEFT")) == b"stuck"
    background.until(lambda: r.lrange("mail:dead", 0, -1) == [b"stuck"])
    assert (r.llen("mail"), r.llen("mail:processing:w1")) == (0, 0)
    first, second, third = runs(deck)
    assert [each.action for each in (first, second, third)] == ["requeue", "requeue", "move"]
    assert second.started_at - first.started_at >= 10
    background.until(
        lambda: standing(deck).words.state.endswith("requeued 2, and moved 1 to the dead letters.")
    )


def test_what_has_not_been_held_for_long_stays_with_its_worker(r, background, healing):
    r.lpush("mail:processing", "busy")
    r.xgroup_create("events", "workers", mkstream=True)
    r.xadd("events", {"n": 1})
    r.xreadgroup("workers", "w1", {"events": ">"})
    deck = healing(recover("1h").replace('"mail"', '"*"'), queues=POP)
    background.until(lambda: len(deck.policies.listed()[0].standings) == 2)
    background.stays(lambda: not runs(deck))


def test_a_pending_entry_is_requeued_and_then_dead_though_its_id_changes(r, background, healing):
    r.xgroup_create("mail", "workers", mkstream=True)
    r.xadd("mail", {"to": "ann"})
    healing(recover(), queues="")
    for _ in range(3):
        [(_, [(_, fields)])] = background.until(lambda: r.xreadgroup("workers", "w1", {"mail": ">"}))
        make_idle(r, "workers")
        assert fields == {b"to": b"ann"}
    background.until(lambda: r.xlen("mail:dead"))
    assert (r.xpending("mail", "workers")["pending"], r.xrange("mail:dead")[0][1]) == (0, fields)


def test_a_stream_with_several_groups_is_left_alone_and_says_why(r, background, healing):
    for group in ("a", "b"):
        r.xgroup_create("mail", group, mkstream=True)
    r.xadd("mail", {"to": "ann"})
    r.xreadgroup("a", "w1", {"mail": ">"})
    make_idle(r, "a")
    deck = healing(recover(), queues="")
    background.until(lambda: "several groups" in standing(deck).words.state)
    assert (r.xlen("mail"), runs(deck)) == (1, [])


def test_a_pending_entry_that_has_been_deleted_is_tried_once(r, background, healing):
    r.xgroup_create("mail", "workers", mkstream=True)
    id = r.xadd("mail", {"to": "ann"})
    r.xreadgroup("workers", "w1", {"mail": ">"})
    make_idle(r, "workers")
    r.xdel("mail", id)
    deck = healing(recover(), queues="")
    background.until(lambda: runs(deck))
    background.stays(lambda: len(runs(deck)) == 1)


def test_equal_messages_that_pass_through_a_busy_list_are_not_taken_for_one_that_is_stuck(
    r, background, healing
):
    r.lpush("mail", *["tick"] * 30)
    r.lmove("mail", "mail:processing", "RIGHT", "LEFT")
    deck = healing(recover(), queues=POP)
    while (
        r.pipeline()
        .lrem("mail:processing", 1, "tick")
        .lmove("mail", "mail:processing", "RIGHT", "LEFT")
        .execute()[1]
    ):
        background.stays(lambda: not runs(deck), 1)


def test_a_recurring_message_that_succeeds_after_each_crash_never_becomes_a_dead_letter(
    r, background, healing
):
    deck = healing(recover(), queues=POP)
    for day in range(1, 5):
        r.lpush("mail:processing:w1", "nightly")
        assert background.until(lambda: r.lmove("mail", "mail:processing:w2", "RIGHT", "LEFT")) == b"nightly"
        r.delete("mail:processing:w2")
        background.until(lambda day=day: sum(each.passed for each in standing(deck).state.recent) == day)
    assert ([each.action for each in runs(deck)], r.exists("mail:dead")) == (["requeue"] * 4, 0)
