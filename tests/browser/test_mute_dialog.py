from playwright.sync_api import expect


def test_a_mute_says_what_it_matches_and_one_that_matches_nothing_is_saved_once_confirmed(visit):
    page = visit("/alerts")
    page.get_by_role("button", name="Add a mute…").click()
    name, preview = page.get_by_label("Queue name or glob"), page.locator("#mute-preview")
    name.fill("ma*")
    expect(preview).to_contain_text("Matches 1 queue: mail.")
    name.fill("mial")
    expect(preview).to_contain_text("Did you mean mail?")
    page.get_by_role("button", name="Mute the alerts").click()
    expect(page.get_by_text("If that is meant")).to_be_visible()
    page.get_by_label("Mute all the same").check()
    page.get_by_role("button", name="Mute the alerts").click()
    expect(page.locator("#mutes")).to_contain_text("mial")
