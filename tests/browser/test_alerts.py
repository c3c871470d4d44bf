import pytest
from playwright.sync_api import expect

from tests.browser.test_actions import confirm, press


@pytest.mark.slow
def test_a_rule_made_in_the_browser_fires_shows_everywhere_and_can_be_muted_edited_and_deleted(r, visit):
    r.lpush("mail", *range(30))
    page = visit("/queue?queue=mail")
    press(page, "Add an alert…")
    page.get_by_label("Growing for").fill("soon")
    expect(page.locator(".preview")).to_contain_text("growing_for: 'soon' is not a duration")
    press(page, "Save the rule")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Growing for: 'soon'")
    page.get_by_label("Growing for").fill("")
    page.get_by_label("Waiting above").fill("10")
    expect(page.locator(".preview")).to_contain_text("Would have fired once")
    press(page, "Save the rule")
    expect(page.locator(".outlook")).to_contain_text("30 waiting, limit 10")
    expect(page).to_have_title("(1) mail · qdeck")
    assert "icon-trouble" in page.locator("link[rel=icon]").get_attribute("href")

    page.get_by_role("link", name="Alerts").click()
    press(page, "Mute for 1 h")
    expect(page.get_by_text("Muted, ends in 60 min")).to_be_visible()
    press(page, "Edit…")
    page.get_by_label("Waiting above").fill("100")
    press(page, "Save the rule")
    expect(page.get_by_text("Nothing is firing")).to_be_visible()
    expect(page).to_have_title("Alerts · qdeck")
    expect(page.get_by_role("table").last).to_contain_text("30 waiting, limit 10")
    press(page, "Edit…")
    press(page, "Delete…")
    expect(page.get_by_role("heading", name="Delete the rule for mail")).to_be_visible()
    press(page, "Delete the rule")
    expect(page.locator("#rules").get_by_text("More than 100 waiting")).to_be_hidden()


def test_the_chart_draws_each_range_and_names_an_operation_under_the_pointer(r, visit):
    r.lpush("mail", *range(30))
    page = visit("/queue?queue=mail", timezone_id="Asia/Tokyo")
    expect(page.locator(".plot .key").first).to_contain_text("waiting 30")
    press(page, "Purge…")
    confirm(page, "Delete 30 waiting messages", "Deleted 30")
    for name in ("30d", "15m"):
        with page.expect_response(f"**/history?*range={name}") as answer:
            press(page, name)
        assert answer.value.json()["points"][-1]["waiting"] == 0
    assert "range=15m" in page.url
    area = page.locator(".u-over").first
    expect(area).to_be_visible()
    area.hover(position={"x": area.bounding_box()["width"] - 3, "y": 20})
    expect(page.locator(".legend")).to_contain_text("Delete 30 waiting messages, by admin")
    page.goto("/")
    assert page.locator(".spark path").last.get_attribute("d").startswith("M")


@pytest.mark.slow
def test_a_glob_is_muted_beforehand_listed_logged_and_lifted(visit):
    page = visit("/alerts")
    press(page, "Add a mute…")
    page.get_by_label("Queue name or glob").fill("<b>ma*")
    page.get_by_label("Mute for").fill("90d")
    press(page, "Mute the alerts")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("to 30 days")
    page.get_by_label("Mute for").fill("3h")
    expect(page.locator("#mute-preview")).to_contain_text("No known queue matches <b>ma*.")
    page.get_by_label("Mute all the same").check()
    press(page, "Mute the alerts")
    for text in ("<b>ma*", "admin", "in 3 h"):
        expect(page.locator("#mutes")).to_contain_text(text)
    press(page, "Lift the mute of <b>ma*")
    expect(page.get_by_text("Nothing is muted")).to_be_visible()
    page.goto("/activity")
    for text in ("Mute the alerts for 3 h", "Unmute the alerts"):
        expect(page.get_by_role("row").filter(has_text=text)).to_contain_text("<b>ma*")


def test_only_an_alert_on_a_discovered_key_asks_whether_it_is_a_queue(r, visit):
    for key in ("mail", "log"):
        r.lpush(key, "a", "b")
    page = visit("/alerts")
    press(page, "Add a rule…")
    page.get_by_label("Waiting above").fill("1")
    press(page, "Save the rule")
    expect(page.locator("#open-alerts tr")).to_have_count(2)
    with page.expect_request("**/keys/decision?answer=other&queue=log&server=default&layout=plain"):
        page.get_by_role("button", name="Not a queue…").click()


def test_the_form_says_when_history_cannot_tell_and_turns_built_in_rules_off(r, visit):
    r.lpush("mail", "a")
    page = visit("/alerts")
    press(page, "Add a rule…")
    page.get_by_label("No workers").check()
    expect(page.locator(".preview")).to_contain_text("Cannot tell")
    expect(page.locator(".preview")).to_contain_text("Replaces the built-in no-workers")
    page.get_by_label("No workers").uncheck()
    page.get_by_text("Turn built-in rules off").click()
    page.get_by_label("held", exact=True).check()
    press(page, "Save the rule")
    expect(page.locator("#rules")).to_contain_text("Turns off the built-in held.")
    press(page, "Edit…")
    expect(page.get_by_label("held", exact=True)).to_be_checked()
