from playwright.sync_api import expect


def test_a_refresh_keeps_the_selection_the_open_message_and_the_focus(r, visit):
    r.lpush("mail:dead", '{"id":9007199254740993,"tags":[]}', "b", "c")
    page = visit("/queue?queue=mail&state=dead", permissions=["clipboard-read", "clipboard-write"])
    page.locator(".messages summary").first.click()
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == '{\n  "id": 9007199254740993,\n  "tags": []\n}'
    page.get_by_role("button", name="Hex").click()
    expect(page.locator("pre")).to_contain_text("7b 22 69 64")
    page.get_by_label("Tick message 2").check()
    page.mouse.move(0, 0)
    r.lpush("mail:dead", "d")
    expect(page.locator("#tab-dead .count")).to_have_text("4")
    expect(page.get_by_label("Tick message 2")).to_be_focused()

    page.get_by_role("button", name="Delete message 3").click()
    page.get_by_role("button", name="Delete 1 dead letter").click()
    expect(page.locator(".gist").last).to_have_text("d")
    expect(page.get_by_label("Tick message 2")).to_be_checked()
    expect(page.locator("pre")).to_contain_text("7b 22 69 64")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == b'{"id":9007199254740993,"tags":[]}'


def test_an_untouched_list_follows_its_queue_and_pages_from_either_end(r, visit):
    page = visit("/queue?queue=mail")
    r.lpush("mail", *range(60))
    expect(page.locator(".gist").first).to_have_text("0")
    page.get_by_role("link", name="Next page").click()
    expect(page.locator(".gist")).to_have_text([str(at) for at in range(50, 60)])
    page.get_by_role("link", name="Last first").click()
    expect(page.locator(".gist").first).to_have_text("59")


def test_no_row_moves_under_the_pointer(r, visit):
    r.rpush("one", 1, 2)
    r.rpush("two", 1)
    page = visit("/?sort=waiting", "")
    names = page.locator("tbody th")
    expect(names).to_have_text(["one", "two"])
    names.first.hover()
    r.rpush("two", *range(76))
    expect(page.locator("tbody tr").last).to_contain_text("77")
    expect(names).to_have_text(["one", "two"])
    page.mouse.move(0, 0)
    expect(names).to_have_text(["two", "one"])
    page.get_by_label("Filter by name").fill("ON")
    expect(names).to_have_text(["one"])
    assert "q=ON" in page.url


def test_a_lost_connection_is_shown_with_the_age_of_the_data(serve, visit):
    dashboard = serve()
    page = visit(dashboard=dashboard)
    dashboard.kill()
    expect(page.get_by_role("alert")).to_contain_text("seconds old")
    dashboard.start()
    expect(page.get_by_role("alert")).to_be_hidden()
