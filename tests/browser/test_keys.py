from playwright.sync_api import expect

from tests.support.keys import lists


def opened(visit, name):
    return visit(f"/queue?queue={name}", "")


def test_an_operator_moves_a_pattern_to_the_other_keys_and_takes_it_back(r, visit):
    lists(r, "feed:{}", range(12))
    page = opened(visit, "feed:1")
    page.get_by_role("button", name="Not a queue…").click()
    page.get_by_role("button", name="These are not queues").click()
    expect(page.locator("#dialog")).to_contain_text('not_queues = ["feed:*"]')
    page.get_by_role("button", name="Done").click()
    page.locator(".heading").get_by_role("link", name="Other keys").click()
    expect(page.locator(".keys tbody tr")).to_contain_text(["12"])
    page.get_by_role("button", name="Take back").click()
    expect(page.get_by_role("heading", name="No other keys")).to_be_visible()


def test_an_operator_attaches_dead_letters_and_is_told_why_a_key_will_not_do(r, visit):
    lists(r, "{}", ["orders", "errors"])
    page = opened(visit, "orders")
    page.get_by_role("button", name="Attach a key…").click()
    page.get_by_label("Key", exact=True).fill("absent")
    page.get_by_role("button", name="Attach the key").click()
    expect(page.locator("#dialog")).to_contain_text("qdeck has never seen it")
    page.get_by_label("Key", exact=True).fill("errors")
    page.get_by_role("button", name="Attach the key").click()
    expect(page.locator("#tab-dead")).to_be_attached()
    page.get_by_role("button", name="Detach").click()
    expect(page.locator("#dialog")).to_be_hidden()
    expect(page.locator("#tab-dead")).to_have_count(0)


def test_a_pattern_shows_what_it_matches_as_it_is_typed_and_asks_before_it_hides_queues(r, visit):
    lists(r, "{}", ["logs", "orders", "emails"])
    page = opened(visit, "logs")
    page.get_by_role("button", name="Not a queue…").click()
    page.get_by_label("Or every key that matches").fill("feed:*")
    expect(page.locator("#dialog .preview")).to_contain_text("feed:* does not match logs")
    page.get_by_role("button", name="These are not queues").click()
    expect(page.locator("#dialog .complaint")).to_contain_text("does not match logs")
    page.get_by_label("Or every key that matches").fill("*s")
    expect(page.locator("#dialog .preview")).to_contain_text("It matches 3 watched keys")
    page.get_by_role("button", name="These are not queues").click()
    page.get_by_role("button", name="Stop watching all 3").click()
    expect(page.locator("#dialog")).to_contain_text('not_queues = ["*s"]')


def test_an_operator_names_the_real_key_of_lone_dead_letters(r, visit):
    lists(r, "{}", ["orders", "shop:failed"])
    page = opened(visit, "shop")
    page.get_by_role("button", name="Name the real key…").click()
    page.get_by_label("Key", exact=True).fill("orders")
    page.get_by_role("button", name="Join the keys").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("orders")
    expect(page.locator("#tab-dead")).to_contain_text("1")
