import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.browser.test_actions import DEAD, confirm, press
from tests.support.processes import eventually


def dead_letter(at):
    body = {"id": at, "to": f"user{at}@example.com", "password": f"hunter{at}"}
    if at % 10 < 7:
        return body | {"error": f"smtp timeout connecting to mx{at % 3} after {30000 + at % 50} ms"}
    if at % 10 < 9:
        return body | {"to": None, "error": "TypeError: 'to' is null"}
    return body | {"junk": True, "error": f"HTTP 404 for /users/{at}"}


def start_worker(r, cleanup):
    """It sends any mail that has an address, and fails the rest again."""
    sent, stop = [], threading.Event()

    def work():
        while not stop.wait(0.005):
            for raw in r.rpop("mail", 200) or ():
                if (mail := json.loads(raw))["to"] and not mail.get("junk"):
                    sent.append(mail)
                else:
                    r.lpush("mail:dead", json.dumps(mail | {"attempts": 2}))

    thread = threading.Thread(target=work)
    thread.start()
    cleanup.callback(thread.join)
    cleanup.callback(stop.set)
    return sent


@pytest.mark.slow
def test_ten_thousand_dead_letters_of_three_causes_are_dealt_with(r, visit, cleanup):
    letters = [dead_letter(at) for at in range(10_000)]
    r.lpush("mail:dead", *map(json.dumps, letters))
    sent, page = start_worker(r, cleanup), visit()
    notices = page.locator("#notices")

    page.get_by_role("link", name="10,000", exact=True).click()
    expect(page.locator(".tally")).to_have_text(["7,000", "2,000", "1,000"])
    page.get_by_role("button", name="Try 10 of smtp timeout").click()
    confirm(page, "Requeue 10 dead letters, to the front", "None of 10 came back dead")
    eventually(lambda: len(sent) == 10)

    page.get_by_role("button", name="Try 10 of TypeError").click()
    confirm(page, "Requeue 10 dead letters, to the front", "10 of 10 came back dead")

    page.get_by_role("button", name="Requeue all of smtp timeout").click()
    page.get_by_label("Per second").fill("4000")
    page.get_by_label("Pause at depth").fill("500")
    confirm(page, "Requeue 6,990 dead letters", "Requeued 6,990")
    eventually(lambda: len(sent) == 7000)
    assert sent == [letter for letter in letters if "smtp" in letter["error"]]

    page.keyboard.press("/")
    page.keyboard.type("id=4007\n")
    expect(page.locator("#status")).to_contain_text("Found 1 in 3,000")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    press(page, "Edit…")
    body = page.get_by_label("Body")
    assert "hunter" not in page.content()
    body.fill(body.input_value().replace('"to": null', '"to": "mended@example.com"'))
    expect(page.locator(".diff .added")).to_have_text('+  "to": "mended@example.com",')
    confirm(page, "Edit and requeue 1 dead letter", "Edited 1")
    assert eventually(lambda: sent[7000:]) == [letters[4007] | {"to": "mended@example.com"}]

    page.get_by_role("link", name="Clear the filter").click()
    page.get_by_role("link", name="HTTP 404 for /users/#").click()
    expect(page.locator("#status")).to_contain_text("Found 1,000 in 2,999")
    page.get_by_text("More", exact=True).click()
    press(page, "Export the matching…")
    with page.expect_download() as download:
        press(page.get_by_role("dialog"), "Download")
    exported = [
        json.loads(json.loads(line)["body"]) for line in download.value.path().read_text().splitlines()
    ]
    assert exported == letters[9::10]
    press(page, "Delete the matching…")
    confirm(page, "Delete 1,000 dead letters", "Deleted 1,000")
    expect(notices).to_contain_text("Undo")
    assert {json.loads(raw)["error"] for raw in r.lrange("mail:dead", 0, -1)} == {"TypeError: 'to' is null"}
    assert r.llen("mail:dead") == 1999


def test_one_cause_is_requeued_in_three_clicks_from_the_overview(r, visit):
    r.lpush("mail:dead", *(json.dumps(dead_letter(at)) for at in range(100)))
    page = visit()
    page.get_by_role("link", name="100", exact=True).click()
    page.get_by_role("button", name="Requeue all of HTTP 404").click()
    confirm(page, "Requeue 10 dead letters", "Requeued 10")
    assert r.llen("mail") == 10


@pytest.mark.slow
def test_a_long_search_streams_in_and_can_be_stopped_and_a_long_count_goes_on_in_the_dialog(r, visit):
    for start in range(0, 90_000, 10_000):
        r.lpush("mail", *(f"n{at}{'-rare' * (at % 30_000 == 29_999)}" for at in range(start, start + 10_000)))
    page = visit("/queue?queue=mail&match=rare")
    expect(page.locator("#status")).to_contain_text("Found 3 in 90,000.", timeout=60_000)
    expect(page.locator(".gist")).to_have_text(["n29999-rare", "n59999-rare", "n89999-rare"])
    press(page, "Matching to the front…")
    confirm(page, "Move 3 waiting messages to the front", "3 waiting messages.")
    assert r.rpop("mail", 4) == [b"n29999-rare", b"n59999-rare", b"n89999-rare", b"n0"]

    held = []
    page.route("**/queue/search?*", lambda route: held.append(route))
    page.reload()
    press(page, "Stop")
    held[0].continue_()
    expect(page.locator("#status")).to_contain_text(re.compile(r"read so far\.\s+Stopped\."))


@pytest.mark.slow
def test_a_poison_message_leaves_the_head_and_messages_are_added_moved_and_imported(r, visit, tmp_path):
    r.lpush("mail", "poison", "fine")
    page = visit("/queue?queue=mail", '[[queue]]\nname = "mail"\npop = "right"\n[[queue]]\nname = "spare"')
    page.get_by_role("button", name="Stalled: move the head").click()
    expect(page.get_by_role("dialog")).to_contain_text("poison")
    page.get_by_label("Create this key").check()
    confirm(page, "Move 1 waiting message to the dead letters", "Moved 1")
    assert r.lrange("mail:dead", 0, -1) == [b"poison"]

    def more(name):
        page.get_by_text("More", exact=True).click()
        press(page, name)

    more("Add a message…")
    page.get_by_label("Body").fill("two\nlines")
    confirm(page, "Add 1 waiting message", "Added 1")
    file = tmp_path / "messages.jsonl"
    for text in ('{"body": "a"}\nnonsense\n', '{"body": "a"}\n{"body": "b"}\n'):
        file.write_text(text)
        if page.get_by_role("dialog").count() == 0:
            more("Import…")
        page.get_by_label("A file of messages").set_input_files(file)
        press(page, "Check the file")
        expect(page.get_by_role("dialog")).to_contain_text("Line 2" if "nonsense" in text else "Add 2")
    confirm(page, "Add 2 waiting messages", "Added 2")
    more("Move to another queue…")
    page.get_by_role("dialog").get_by_label("Queue").fill("spare")
    press(page, "Continue")
    page.get_by_role("button", name="The left").click()
    confirm(page, "Move 4 waiting messages to spare", "Moved 4")
    assert r.lrange("spare", 0, -1) == [b"fine", b"two\nlines", b"a", b"b"]


def test_the_keyboard_moves_ticks_and_explains_itself(r, visit):
    r.lpush("mail:dead", *"abc")
    page = visit(DEAD)
    for key in "jjjkx":
        page.keyboard.press(key)
    expect(page.get_by_label("Tick message 2")).to_be_checked()
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Tick the message")
