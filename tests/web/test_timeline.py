import time

from queues.operations.timeline import as_markdown, read_timeline
from tests.support.operations import MAIL, act
from tests.support.watching import Line, Watching


def timeline(deck, name=None, seconds=3600):
    queue = deck.catalog.find(name) if name else None
    return read_timeline(deck.catalog, deck.store, queue, time.time() - seconds, time.time() + 1)


def test_an_incident_is_told_in_order_and_once_across_a_restart(r, open_deck):
    line = Line(r)
    line.fill(100)
    r.lpush("mail:dead", "x")
    mail = Watching(open_deck(MAIL + '[[queue]]\nname = "other"\n'), start=time.time() - 900)
    mail.run(40, line.at(5, 5, evenly=True))
    stopped = mail.now
    mail.run(100, line.at(5, 0, evenly=True))
    mail.restart()
    mail.run(60, line.at(5, 0, evenly=True))
    mail.run(60, line.at(5, 30, evenly=True))
    mail.deck.clock.set(None)
    act(mail.deck, "requeue", all=True)
    for glob in ("ma*", "other"):
        mail.deck.alerts.save_rule(None, {"queue": glob, "depth_above": "9999"}, "kim")
    events = timeline(mail.deck, "mail").events
    assert [(each.kind, each.text.split()[0]) for each in events] == [
        ("flow", "Consumers"),
        ("alert", "Firing:"),
        ("flow", "No"),
        ("recovery", "Resolved:"),
        ("operation", "Requeue"),
        ("change", "Add"),
    ]
    assert abs(events[0].at - stopped) < 5
    assert [each.kind for each in timeline(mail.deck, "other").events] == ["change"]
    assert len(timeline(mail.deck).events) == len(events) + 1
    assert [each.kind for each in timeline(mail.deck, "mail", 60).events] == ["operation", "change"]


def test_names_stay_text_in_markdown(r, open_deck):
    name = "a|b [x](http://e.test) <i>@all *"
    r.lpush(name, "m")
    deck = open_deck("")
    deck.monitor.look_now()
    act(deck, "delete", name, state="waiting", all=True)
    row = as_markdown(timeline(deck), None).splitlines()[-1]
    assert row.count("|") - row.count("\\|") == 6
    assert "a\\|b \\[x\\](http:\u200b//e.test) \\<i\\>@\u200ball \\*" in row


def test_the_api_gives_a_range_as_json_and_as_markdown(r, client):
    r.lpush("mail:dead", "x")
    client.post("/api/v1/operations", json={"action": "requeue", "queue": "mail", "all": True})
    events = client.get("/api/v1/timeline?queue=mail&from=10m").json["events"]
    assert "Requeued 1 dead letter" in next(each["text"] for each in events if each["kind"] == "operation")
    assert client.get("/api/v1/timeline?from=2h&to=1h").json["events"] == []
    assert client.get("/api/v1/timeline.md?queue=mail").text.startswith("# Timeline of mail on default")
    assert client.get("/api/v1/timeline?from=1h&to=2h").status_code == 400
