import html
import json
import re

import pytest

from queues.messages.mask import MASK

TOKEN = "Zx9Qw7Lm2Kp4Vb8NtR5y"


@pytest.fixture
def listener(r, cleanup):
    listener = r.pubsub()
    cleanup.callback(listener.close)
    for name in ("Orders.Placed", "log.*", f"push:token:{TOKEN}"):
        listener.subscribe(name)
        assert listener.get_message(timeout=10)
    return listener


def links(client, text):
    page = html.unescape(client.get("/channels", query_string={"q": text}).text)
    return {name: link for link, name in re.findall(r'href="(/channels/tail\?.*?)">(.*?)</a>', page)}


def first_heard(r, client, tail_page, *channels):
    events_url = html.unescape(re.search(r'data-url="(.*?)"', client.get(tail_page).text)[1])
    with client.get(events_url, buffered=False) as response:
        events = response.iter_encoded()
        assert next(events).startswith(b"event: listening")
        for channel in channels:
            r.publish(channel, f"to {channel[:9]}")
        event = next(each for each in events if each.startswith(b"event: message"))
    return json.loads(event.partition(b"data: ")[2])


@pytest.mark.parametrize("text", ["orders", "PLACED ", "orders.*"])
def test_the_filter_takes_any_case_and_a_glob(client, listener, text):
    assert list(links(client, text)) == ["Orders.Placed"]


def test_a_tail_of_a_pattern_hears_the_channels_that_match_and_names_them(r, client):
    heard = first_heard(r, client, "/channels/tail?name=log.*", "other", "log.error")
    assert (heard["channel"], heard["text"]) == ("log.error", "to log.error")


def test_a_listed_channel_with_a_star_in_its_name_is_tailed_alone(r, client, listener):
    assert first_heard(r, client, links(client, "log")["log.*"], "log.error", "log.*")["text"] == "to log.*"


def test_a_secret_in_a_channels_name_is_masked_and_the_channel_can_be_tailed(r, client, listener):
    ((name, link),) = links(client, "push").items()
    assert name.startswith(f"push:token:{MASK}")
    assert TOKEN not in client.get("/channels").text + client.get(link).text
    assert links(client, TOKEN[:8]) == {}
    assert first_heard(r, client, link, f"push:token:{TOKEN}")["text"] == "to push:toke"
