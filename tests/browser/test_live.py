"""Values always update, only the order of rows is held, and every panel recovers."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.operations import MAIL
from tests.support.processes import eventually

pytestmark = pytest.mark.slow

DEAD = "/queue?queue=mail&state=dead"
DEPTH_RULE = '[[alert]]\nqueue = "mail"\ndepth_above = 1\n'


def gists(page):
    return page.locator(".messages li:not(.gone) .gist")


def test_an_action_clears_its_ticks_although_its_messages_fail_back(r, visit):
    r.lpush("mail:dead", "a", "b", "c", "d")
    page = visit(DEAD)
    for place in (1, 2, 3):
        page.get_by_label(f"Tick message {place}").check()
    page.get_by_role("button", name="Requeue the ticked messages").click()
    expect(page.locator(".examples li")).to_have_text(["a", "b", "c"])
    # No refresh sees the list while they are away.
    held = []
    page.route("**/queue?*", lambda route: held.append(route))
    page.get_by_role("button", name="Requeue 3 dead letters").click()
    expect(page.locator(".notice")).to_contain_text("Requeued 3")
    while r.lmove("mail", "mail:dead", "RIGHT", "LEFT"):
        pass
    page.unroute_all()
    page.mouse.move(0, 0)
    expect(gists(page)).to_have_text(["d", "a", "b", "c"])
    page.get_by_label("Tick message 1").check()
    page.get_by_role("button", name="Delete the ticked messages").click()
    page.get_by_role("button", name="Delete 1 dead letter").click()
    expect(gists(page)).to_have_text(["a", "b", "c"])


def test_a_tick_does_not_pass_to_an_equal_body(r, visit):
    r.lpush("mail:dead", "a", "b", "c")
    page = visit(DEAD)
    page.get_by_label("Tick message 1").check()
    page.get_by_label("Tick message 2").check()
    r.lmove("mail:dead", "mail:dead", "RIGHT", "LEFT")
    expect(page.locator("[data-ticked]")).to_have_text("1")
    expect(page.locator("li:has(:checked) .gist")).to_have_text(["b"])
    expect(page.locator("#cleared")).to_contain_text("1 tick was cleared")


def test_next_is_current_at_a_steady_depth_and_under_the_pointer(r, visit):
    r.lpush("mail", "a", "b", "c")
    page = visit("/queue?queue=mail")
    next_ = page.locator("li:not(.gone):has(.tag.accent) .gist")
    r.pipeline().rpop("mail").lpush("mail", "d").execute()
    expect(next_).to_have_text("b")
    gists(page).first.hover()
    r.pipeline().rpop("mail").lpush("mail", "e").execute()
    expect(next_).to_have_text("c")
    expect(page.locator(".gist")).to_have_text(["b", "c", "d"])
    expect(page.locator("li.gone").get_by_role("button", name="Delete")).to_be_disabled()
    page.mouse.move(0, 0)
    expect(page.locator(".gist")).to_have_text(["c", "d", "e"])


def test_arrivals_do_not_push_a_ticked_message_off_the_page(r, visit):
    r.lpush("mail:dead", *range(60))
    page = visit(f"{DEAD}&backward=1")
    page.get_by_label("Tick message 11").check()
    r.lpush("mail:dead", *range(100, 200))
    expect(page.locator("#tab-dead .count")).to_have_text("160")
    for _ in range(2):
        with page.expect_response(lambda answer: "hold=" in answer.url):
            pass
    expect(page.locator("li:has(:checked) .gist")).to_have_text(["10"])
    expect(page.locator("li.gone")).to_have_count(0)


@pytest.mark.parametrize("backward", [False, True])
def test_after_a_delete_on_page_2_later_rows_follow(r, visit, backward):
    bodies = [str(at) for at in range(130)]
    r.lpush("mail:dead", *(bodies[::-1] if backward else bodies))
    page = visit(DEAD + "&backward=1" * backward)
    page.get_by_role("link", name="Next page").click()
    expect(gists(page).first).to_have_text("50")
    for gone in (1, 2):
        page.locator(".messages li").first.get_by_role("button", name="Delete").click()
        page.get_by_role("button", name="Delete 1 dead letter").click()
        expect(gists(page)).to_have_text(bodies[50 + gone : 100 + gone])


@pytest.mark.parametrize("path", ["/alerts", "/servers", "/activity"])
def test_a_page_under_the_pointer_shows_that_redis_has_stopped(server, r, serve, visit, path):
    r.lpush("mail", "a", "b", "c")
    dashboard = serve(MAIL + DEPTH_RULE)
    dashboard.post("/api/v1/operations", action="trim", queue="mail", keep=2)
    page = visit(path, dashboard=dashboard)
    page.locator("[data-hold] tr", has_text="mail").first.hover()
    server.stop()
    expect(page.locator("#live .banner")).to_contain_text("Cannot reach Redis")


def test_a_buttons_label_follows_what_it_does(r, visit):
    r.lpush("mail", "a", "b")
    page = visit("/alerts", MAIL + DEPTH_RULE)
    buttons = page.locator("#open-alerts button")
    page.get_by_role("button", name="Mute for 1 h").click()
    expect(buttons).to_have_text(["Unmute"])
    buttons.click()
    expect(buttons).to_have_text(["1 h", "8 h", "7 days"])


def test_causes_a_search_and_a_tail_recover_after_an_outage(server, r, serve, visit):
    r.lpush("mail:dead", *(json.dumps({"error": error}) for error in ("timeout", "refused")))
    dashboard = serve()
    r.save()
    server.stop()
    dead, search, tail = (
        visit(path, dashboard=dashboard)
        for path in (DEAD, f"{DEAD}&match=refused", "/channels/tail?name=news")
    )
    expect(search.locator("#messages")).to_contain_text("cannot be read")
    expect(tail.locator("#tail-status")).to_contain_text("Trying again")
    server.start()
    expect(dead.locator("#causes h2")).to_have_text("2 causes")
    expect(gists(search)).to_have_text([re.compile("refused")])
    expect(tail.locator("#tail-status")).to_have_text("Listening.")


def test_an_opened_message_loads_after_a_lost_request(r, visit):
    r.lpush("mail:dead", "a")
    page = visit(DEAD)
    page.route("**/message?*", lambda route: route.abort(), times=1)
    page.locator(".messages summary").click()
    expect(page.locator("pre.body")).to_have_text("a")


def test_a_long_message_opens_in_a_tail_of_a_channel_with_only_pattern_subscribers(r, visit):
    listener = r.pubsub()
    listener.psubscribe("news.*")
    page = visit("/channels")
    page.get_by_label("Tail a channel by its name").fill("news.100%")
    page.get_by_role("button", name="Tail").click()
    expect(page.locator("#tail-status")).to_have_text("Listening.")
    r.publish("news.100%", json.dumps({"pad": "x" * 300, "last": "<b>end</b>", "token": "hunter2"}))
    page.locator("#tail summary").click()
    expect(page.locator("#tail pre")).to_contain_text('"last": "<b>end</b>"')
    assert "hunter2" not in page.content()


def test_a_messages_own_page_shows_that_it_has_gone_and_undo_outlasts_a_reload(r, visit):
    r.lpush("mail:dead", "a", "b")
    page = visit(DEAD)
    page.locator(".messages summary").first.click()
    page.get_by_role("link", name="Link").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete 1 dead letter").click()
    expect(page.locator("main")).to_contain_text("Already gone")
    expect(page.locator("main").get_by_role("button")).to_have_count(0)
    page.goto(DEAD)
    page.get_by_role("button", name="Undo").click()
    expect(gists(page)).to_have_text(["a", "b"])


def test_a_notice_that_was_dismissed_stays_away(r, visit):
    r.lpush("mail:dead", "a")
    page = visit(DEAD)
    page.get_by_role("button", name="Purge…").click()
    page.get_by_role("button", name="Delete 1 dead letter").click()
    page.get_by_role("button", name="Dismiss").click()
    page.reload()
    expect(page.locator(".notice")).to_have_count(0)


def test_with_two_servers_an_alert_and_a_notice_name_theirs_and_new_dead_letters_open_dead(
    start_redis, visit
):
    other = start_redis()
    other.client.lpush("mail:dead", "a")
    queue = MAIL.replace('name = "mail"', 'name = "mail"\nserver = "eu"')
    page = visit("/alerts", f'[[server]]\nname = "eu"\nurl = "{other.url}"\n{MAIL}{queue}')
    row = page.locator("#open-alerts tr")
    eventually(lambda: (other.client.lpush("mail:dead", "b") and page.wait_for_timeout(100)) or row.count())
    expect(row.locator("th")).to_have_text("mail eu")
    row.get_by_role("link", name="mail").click()
    expect(page.locator(".tabs [aria-current]")).to_contain_text("Dead")
    page.get_by_role("button", name="Purge…").click()
    page.locator("#go").click()
    expect(page.locator(".notice .tag")).to_have_text("eu")


def test_on_a_360_px_screen_every_tab_is_in_sight_and_targets_take_a_finger(r, visit):
    r.lpush("mail:dead", "a")
    page = visit(DEAD, viewport={"width": 360, "height": 740})
    # The timeline has no tab here. It is reached from a queue, or from the activity.
    expect(page.locator("main").get_by_role("link", name="Timeline")).to_be_in_viewport()
    tabs = '.top nav a:not([href$="/timeline"]), .tabs a'
    for control in page.locator(f"{tabs}, .messages .row-actions button, .messages .tick").all():
        box = control.bounding_box()
        assert (box["x"] + box["width"] <= 360, min(box["width"], box["height"]) >= 44) == (True, True), (
            control
        )
    requeue, delete = (each.bounding_box() for each in page.locator(".messages .row-actions button").all())
    assert delete["x"] - requeue["x"] - requeue["width"] >= 8


def test_opened_variants_stay_through_refreshes_and_one_can_be_deleted_within_a_search(r, visit):
    errors = [f"getaddrinfo ENOTFOUND shop{letter}.example.com" for letter in "abcdefghijkl"]
    r.lpush(
        "mail:dead", *(json.dumps({"error": error, "to": to}) for error in errors for to in ("ann", "bob"))
    )
    page = visit(f"{DEAD}&match=ann")
    page.get_by_text("Variants", exact=True).click()
    variant = page.locator(".variants li", has_text="shopa.example.com")
    variant.evaluate("row => row.marked = true")
    with page.expect_response(lambda answer: "causes" in answer.url and "variants" not in answer.url):
        pass
    variant.get_by_role("button", name="Delete").click()
    assert variant.evaluate("row => row.marked")
    expect(page.get_by_role("dialog")).to_contain_text("shopa.example.com")
    page.get_by_role("button", name="Delete 1 dead letter").click()
    expect(variant).to_have_count(0)
    expect(page.locator("#causes .tally b").first).to_have_text("11")
    assert r.llen("mail:dead") == 23


def test_of_two_equal_bodies_the_one_that_was_consumed_is_gone(r, visit):
    r.lpush("mail", "ping", "a", "b", "ping", "c")
    page = visit("/queue?queue=mail")
    page.get_by_label("Tick message 3").check()
    r.rpop("mail")
    expect(gists(page)).to_have_text(["a", "b", "ping", "c"])
    expect(page.locator(".messages li").first).to_have_class("gone")
    r.rpush("mail", "urgent")
    expect(page.locator("li:has(:checked) .place")).to_have_text("3")


def test_messages_that_arrivals_push_off_the_page_are_not_called_gone(r, visit):
    r.zadd("ranked", {f"m{at}": at for at in range(60)})
    page = visit("/queue?queue=ranked", '[[queue]]\nname = "ranked"\npop = "min"')
    page.get_by_label("Tick message 11").check()
    r.zadd("ranked", {f"n{at}": -1 for at in range(55)})
    expect(page.locator("li.away")).to_have_count(50)
    expect(page.locator("li:has(:checked) .gist")).to_have_text(["m10"])


def test_a_search_of_a_short_list_stays_live_however_many_match(r, visit):
    r.lpush("mail", *(f"job {at}" for at in range(60)))
    page = visit("/queue?queue=mail&match=job")
    expect(page.locator("#status")).to_contain_text("Found 60")
    r.delete("mail")
    expect(page.locator("#status")).to_contain_text("Found 0")
