import time

from playwright.sync_api import expect

from tests.support.processes import TOKEN

DEAD = "/queue?queue=mail&state=dead"


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def confirm(page, label, outcome):
    press(page.get_by_role("dialog"), label)
    expect(page.locator("#notices")).to_contain_text(outcome)


def test_a_pasted_link_leads_through_the_sign_in_to_its_page(visit):
    page = visit()
    press(page, "Sign out")
    page.goto(DEAD)
    page.get_by_label("Password or token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
    page.get_by_label("Password or token").fill(TOKEN)
    press(page, "Sign in")
    expect(page.get_by_role("heading", name="No dead letters")).to_be_visible()


def test_one_then_the_ticked_then_all_are_requeued(r, visit):
    r.lpush("mail:dead", *"abcdef")
    page = visit(DEAD)
    press(page, "Requeue message 2")
    expect(page.get_by_role("dialog")).to_contain_text("the back of mail, by LPUSH")
    confirm(page, "Requeue 1 dead letter", "Requeued 1 dead letter.")
    expect(page.locator(".messages li")).to_have_count(5)
    page.get_by_label("Tick message 2").check()
    page.get_by_label("Tick message 4").check()
    press(page, "Requeue the ticked messages")
    page.get_by_label("at the front of the line").check()
    confirm(page, "Requeue 2 dead letters, to the front", "Requeued 2 dead letters.")
    press(page, "Requeue 3 dead letters")
    confirm(page, "Requeue 3 dead letters", "Requeued 3 dead letters.")
    assert b"".join(r.lrange("mail", 0, -1))[::-1] == b"cebadf"


def test_a_discovered_queue_asks_for_its_end_once(r, visit):
    r.rpush("jobs:dlq", *"ab")
    page = visit("/", "")
    press(page, "Requeue the dead letters of jobs")
    page.get_by_role("button", name="The left").click()
    page.get_by_label("Create this key").check()
    confirm(page, "Requeue 2 dead letters", "Requeued 2")
    r.rpush("jobs:dlq", "c")
    press(page, "Requeue the dead letters of jobs")
    confirm(page, "Requeue 1 dead letter", "Requeued 1")
    assert r.lrange("jobs", 0, -1) == [b"a", b"b", b"c"]


def test_a_delayed_message_runs_now_and_a_stuck_one_is_returned(r, visit):
    r.zadd("mail:delayed", {"overdue": time.time() - 60, "later": time.time() + 600})
    r.lpush("mail:processing", "stuck")
    page = visit("/queue?queue=mail&state=delayed")
    expect(page.locator("#tab-delayed")).to_contain_text("1 overdue")
    press(page, "Run now message 2")
    confirm(page, "Run 1 delayed message now", "Requeued 1")
    page.locator("#tab-active").click()
    press(page, "Requeue message 1")
    expect(page.get_by_role("dialog")).to_contain_text("run twice")
    confirm(page, "Requeue 1 active message", "Requeued 1")
    assert r.lrange("mail", 0, -1) == [b"stuck", b"later"]


def test_delete_trim_and_purge_can_each_be_undone(r, visit):
    r.lpush("mail", *"abcde")
    page = visit("/queue?queue=mail")
    expect(page.locator(".messages li").first).to_contain_text("next")

    def undo(count):
        press(page.locator("#notices"), "Undo")
        expect(page.locator("#notices")).to_contain_text(f"Restored {count} waiting")
        expect(page.locator(".gist")).to_have_text(list("abcde"))

    press(page, "Delete message 3")
    confirm(page, "Delete 1 waiting message", "Deleted 1")
    assert r.lrange("mail", 0, -1) == [b"e", b"d", b"b", b"a"]
    undo(1)
    press(page, "Trim…")
    page.get_by_label("Keep").fill("2")
    confirm(page, "Trim 3 waiting messages", "Trimmed 3")
    assert r.lrange("mail", 0, -1) == [b"e", b"d"]
    undo(3)
    press(page, "Purge…")
    confirm(page, "Delete 5 waiting messages", "Deleted 5")
    assert not r.exists("mail")
    page.goto("/activity")
    press(page, "Undo")
    expect(page.locator("#notices")).to_contain_text("Restored 5")
    assert r.llen("mail") == 5


def test_memory_is_freed_at_once_or_later_from_the_activity(r, visit):
    r.lpush("mail", "a")
    r.lpush("mail:dead", "b")
    page = visit("/queue?queue=mail")
    press(page, "Purge…")
    page.get_by_label("Free memory now").check()
    confirm(page, "Delete 1 waiting message for good", "Deleted 1")
    assert not r.keys("qdeck:*:trash")
    page.goto(DEAD)
    press(page, "Purge…")
    confirm(page, "Delete 1 dead letter", "Deleted 1")
    assert r.keys("qdeck:*:trash")
    page.goto("/activity")
    press(page, "Free memory…")
    confirm(page, "Free memory now, no undo", "Deleted 1")
    assert not r.keys("qdeck:*:trash")


def test_a_message_that_somebody_else_took_is_already_gone(r, visit):
    r.lpush("mail:dead", *"abc")
    page = visit(DEAD)
    press(page, "Requeue message 2")
    expect(page.get_by_role("dialog").get_by_role("button", name="Requeue 1 dead letter")).to_be_visible()
    r.lrem("mail:dead", 1, "b")
    confirm(page, "Requeue 1 dead letter", "Already gone")
    assert (r.llen("mail"), r.llen("mail:dead")) == (0, 2)


def test_a_running_operation_shows_progress_and_can_be_cancelled(r, visit):
    r.lpush("mail:dead", *range(20_000))
    page = visit(DEAD)
    press(page, "Requeue 20,000 dead letters")
    expect(page.locator("#go")).to_be_enabled()
    r.execute_command("CLIENT", "PAUSE", 30_000, "WRITE")
    press(page.get_by_role("dialog"), "Requeue 20,000 dead letters")
    expect(page.get_by_role("progressbar")).to_be_visible()
    with page.expect_response("**/cancel"):
        press(page.locator("#notices"), "Cancel")
    r.execute_command("CLIENT", "UNPAUSE")
    expect(page.locator("#notices")).to_contain_text("Cancelled.")
    assert r.llen("mail:dead") > 0
    assert r.llen("mail") + r.llen("mail:dead") == 20_000
