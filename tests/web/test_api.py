import base64
import json
import time
import zlib

import pytest

from queues.model.keys import digest
from tests.support.processes import TOKEN, eventually

BODIES = [
    b"\xff\xfe\x00",
    b"",
    b"null",
    b"[1]",
    b'{"id": 4, "to',
    b'{"id":9007199254740993,"tags":[]}',
    b'{"error": "<script>alert(1)</script> \\ud800"}',
    b"[" * 10_000 + b"]" * 10_000,
    b"[" * 500 + b"]" * 500,
    json.dumps({"big": "x" * 5_000_000}).encode(),
]


def queues(client):
    return {queue["name"]: queue for queue in client.get("/api/v1/queues").json["queues"]}


def listed(client, queue="mail", state="dead", **query):
    return client.get("/api/v1/messages", query_string={"queue": queue, "state": state, **query}).json


def operate(client, **body):
    started = client.post("/api/v1/operations", json=body).json
    assert "id" in started, started
    url = f"/api/v1/operations/{started['id']}"
    return eventually(lambda: (now := client.get(url).json)["status"] != "running" and now)


@pytest.mark.slow
def test_any_body_is_listed_shown_downloaded_and_requeued_exactly(r, client):
    r.lpush("mail:dead", *BODIES)
    messages = listed(client)["messages"]
    assert [message["size"] for message in messages] == [len(body) for body in BODIES]
    page = client.get("/queue?queue=mail&state=dead")
    assert (page.status_code, len(page.data) < 50_000, "<script>alert" in page.text) == (200, True, False)
    for message, body in zip(messages, BODIES, strict=True):
        assert client.get("/api/v1/messages/raw", query_string={"ref": message["ref"]}).data == body
        for form in ("json", "text", "hex"):
            shown = client.get("/message", query_string={"ref": message["ref"], "form": form})
            assert (shown.status_code, len(shown.data) < 200_000, "<script>alert" in shown.text) == (
                200,
                True,
                False,
            )
    assert "9007199254740993" in client.get("/message", query_string={"ref": messages[5]["ref"]}).text
    operate(client, action="requeue", queue="mail", refs=[message["ref"] for message in messages])
    assert r.lrange("mail", 0, -1) == BODIES[::-1]


def test_any_name_reaches_its_own_queue_and_no_other(r, open_client):
    keys = {
        name: name.encode() for name in ("billing/eu", "a%2Fb", "a/b", "jobs[1]", "{eu}:mail.out", "mail#2")
    }
    keys |= {
        "队列": "队列".encode(),
        "<b>&": b"<b>&",
        " a+b ": b" a+b ",
        r"caf\xe9": b"caf\xe9",
        r"caf\x5cxe9": rb"caf\xe9",
    }
    for key in keys.values():
        r.rpush(key, key)
    client = open_client("")
    eventually(lambda: queues(client).keys() == keys.keys())
    assert "<b>&" not in client.get("/").text
    for name, key in keys.items():
        (message,) = listed(client, name, "waiting")["messages"]
        assert client.get("/api/v1/messages/raw", query_string={"ref": message["ref"]}).data == key
        assert client.get("/queue", query_string={"queue": name}).status_code == 200
        before = set(r.keys())
        operate(client, action="delete", queue=name, state="waiting", all=True)
        assert before - set(r.keys()) == {key}


def test_the_cursor_pages_through_everything_and_ends_with_null(r, client):
    r.lpush("mail:dead", *range(25))
    previews, cursor = [], ""
    for _ in range(3):
        page = listed(client, limit=10, cursor=cursor)
        previews, cursor = previews + [message["preview"] for message in page["messages"]], page["cursor"]
    assert (previews, cursor) == ([str(at) for at in range(25)], None)


def test_an_action_shows_in_the_counts_at_once(r, open_client):
    r.lpush("mail:dead", b"a", b"b")
    client = open_client()
    operate(client, action="requeue", queue="mail", state="dead", all=True)
    assert queues(client)["mail"]["counts"] == {"waiting": 2, "delayed": 0, "active": 0, "dead": 0}


def test_a_purge_is_undone_and_both_are_in_the_activity(r, client):
    r.lpush("mail", b"a", b"b")
    purge = operate(client, action="delete", queue="mail", state="waiting", all=True)
    assert (purge["changed"], purge["undoable"], r.llen("mail")) == (2, True, 0)
    client.post(f"/api/v1/operations/{purge['id']}/undo")
    eventually(lambda: r.lrange("mail", 0, -1) == [b"b", b"a"])
    activity = client.get("/api/v1/operations").json["operations"]
    assert [each["summary"] for each in activity] == [
        "Restore 2 waiting messages",
        "Delete 2 waiting messages",
    ]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"action": "requeue", "queue": "mail"}, 400, "exactly one selection"),
        ({"action": "requeue", "queue": "mail", "all": False}, 400, "exactly one selection"),
        ({"action": "requeue", "queue": "mail", "all": "yes"}, 400, "all"),
        ({"action": "requeue", "queue": "mail", "refs": []}, 400, "refs"),
        ({"action": "requeue", "queue": "mail", "refs": ["nonsense"]}, 400, "ref"),
        ({"action": "requeue", "queue": "mail", "all": True, "limt": 1}, 400, "did you mean 'limit'"),
        ({"action": "requeue", "queue": "mail", "all": True, "limit": 0}, 400, "limit"),
        ({"action": "park", "queue": "mail", "state": "dead", "all": True}, 409, "only waiting"),
        ({"action": "delete", "queue": "mail", "all": True}, 400, "state"),
        ({"action": "delete", "queue": "mail", "state": "done", "all": True}, 400, "no done state"),
        ({"action": "delete", "queue": "secret", "state": "waiting", "all": True}, 404, "secret"),
        ({"action": "trim", "queue": "mail"}, 400, "keep"),
        ({"action": "trim", "queue": "mail", "keep": -1}, 400, "keep"),
        ({"action": "trim", "queue": "mail", "keep": True}, 400, "keep"),
        ({"action": "trim", "queue": "mail", "keep": 1, "pop": "left"}, 409, "contradicts"),
        ({"action": "burn", "queue": "mail", "all": True}, 400, "action"),
        ("[1", 400, "JSON"),
        ("[]", 400, "object"),
        pytest.param("[" * 100_000, 400, "JSON", id="deep"),
        pytest.param(" " * 2_000_000, 413, "limit", id="large"),
    ],
)
def test_a_bad_call_names_its_cause_and_changes_nothing(r, open_client, body, status, cause):
    for key in ("mail", "mail:dead", "secret"):
        r.lpush(key, b"a", b"b")
    client = open_client(discover=False)
    answer = client.post("/api/v1/operations", data=body if isinstance(body, str) else json.dumps(body))
    assert (answer.status_code, cause in answer.json["error"]) == (status, True), answer.json
    assert {key: r.llen(key) for key in r.scan_iter()} == {b"mail": 2, b"mail:dead": 2, b"secret": 2}


@pytest.mark.parametrize(
    "path",
    [
        "messages",
        "messages?queue=mail&cursor=zzz",
        "messages?queue=mail&limit=9999",
        "messages/raw?ref=1",
        "operations/0",
        "no",
    ],
)
def test_a_bad_read_is_a_json_error(client, path):
    answer = client.get(f"/api/v1/{path}")
    assert answer.status_code in (400, 404)
    assert answer.json["error"]


def test_with_redis_down_it_starts_says_so_and_recovers(server, open_client):
    server.stop()
    client = open_client()
    assert client.get("/healthz").status_code == 200
    for _ in range(2):
        mail = eventually(lambda: (mail := queues(client)["mail"])["error"] and mail)
        assert ("Cannot reach Redis" in mail["error"], set(mail["counts"].values())) == (True, {None})
        assert "Cannot reach Redis" in client.get("/queue?queue=mail").text
        assert client.get("/api/v1/messages?queue=mail").status_code == 503
        server.start()
        server.client.lpush("mail", b"a")
        eventually(lambda: queues(client)["mail"]["counts"]["waiting"] == 1)
        server.stop()


def test_scores_are_dates_in_either_unit_or_else_priorities(r, open_client):
    due = int(time.time()) + 600
    r.zadd("in-seconds", {"a": due, "late": due - 1200})
    r.zadd("in-millis", {"a": due * 1000, "late": (due - 1200) * 1000})
    r.zadd("ranked", {"a": 1, "b": 2, "c": 3})
    client = open_client("")
    found = eventually(lambda: len(found := queues(client)) == 3 and found)
    for name in ("in-seconds", "in-millis"):
        assert (found[name]["counts"]["delayed"], found[name]["overdue"]) == (2, 1)
        assert [each["time"] for each in listed(client, name, "delayed")["messages"]] == [due - 1200, due]
    assert [each["time"] for each in listed(client, "ranked", "waiting")["messages"]] == [None] * 3


def test_the_overview_of_2000_queues_is_one_small_page_and_costs_redis_nothing(r, open_client):
    pipe = r.pipeline()
    for at in range(2000):
        pipe.rpush(f"q{at:04}", *range(at % 7 + 1))
    pipe.execute()
    client = open_client("")
    eventually(lambda: len(queues(client)) == 2000)
    client.application.extensions["deck"].close()
    r.config_resetstat()
    page = client.get("/?sort=waiting&q=Q19").text
    assert ("100 of 2,000 queues" in page, page.count("<tr id="), len(page) < 80_000) == (True, 50, True)
    assert page.index("q1903") < page.index("q1902")
    assert r.info("commandstats").keys() <= {"cmdstat_config|resetstat", "cmdstat_config"}


def test_the_description_covers_every_api_route(client):
    described = client.get("/api/v1/openapi.json").json
    rules = {rule.rule for rule in client.application.url_map.iter_rules() if rule.rule.startswith("/api/")}
    paths = {"/api/v1" + path.replace("{", "<").replace("}", ">") for path in described["paths"]}
    assert rules - paths == {"/api/v1/openapi.json"}
    assert "keep" in described["components"]["schemas"]["ActionRequest"]["properties"]


def test_tabs_on_one_queue_share_a_read_until_an_action_changes_it(r, open_app):
    r.lpush("mail", b"first", b"second")
    client = open_app(discover=False, poll="1h").test_client()
    client.environ_base |= {
        "HTTP_AUTHORIZATION": f"Bearer {TOKEN}",
        "HTTP_HX_REQUEST": "true",
        "HTTP_HX_TARGET": "messages",
    }
    eventually(lambda: queues(client)["mail"]["counts"]["waiting"])
    assert "first" in client.get("/queue?queue=mail").text
    r.config_resetstat()
    assert all("second" in client.get("/queue?queue=mail").text for _ in range(50))
    assert "cmdstat_lrange" not in r.info("commandstats")
    operate(client, action="trim", queue="mail", keep=0)
    assert "second" not in client.get("/queue?queue=mail").text


def test_pages_and_assets_are_compressed(client):
    for path in ("/", "/static/vendor/htmx.min.js"):
        packed = client.get(path, headers={"Accept-Encoding": "deflate"})
        assert len(packed.data) < len(zlib.decompress(packed.data)) / 2


def test_a_ref_or_cursor_holds_nothing_of_a_body_and_cannot_be_altered(r, client):
    bodies = [json.dumps({"token": "hunter2hunter2", "id": at}).encode() for at in range(3)]
    r.zadd("mail:dead", dict.fromkeys(bodies, 1.8e9))
    page = listed(client, limit=1)
    ref, cursor = page["messages"][0]["ref"], page["cursor"]
    readable = b"".join(base64.urlsafe_b64decode(text + "==") for text in (ref, cursor))
    readable += client.get("/queue?queue=mail&state=dead").data
    assert not any(
        clue in readable for clue in (digest(bodies[0]).encode(), base64.b64encode(bodies[0])[:24])
    )
    assert "not one that qdeck gave out" in listed(client, cursor=cursor[:-9] + cursor[-8:])["error"]
    assert len(listed(client, cursor=cursor)["messages"]) == 2


def test_the_first_answer_has_todays_numbers_also_after_a_restart(r, open_app, monkeypatch):
    # A start waits only briefly, which a busy machine may outlast.
    monkeypatch.setattr("queues.monitor.service.FIRST_SAMPLE", 60)
    monkeypatch.setattr("queues.monitor.server.FIRST_DISCOVERY", 60)
    for length in (1, 2):
        r.rpush("found", length)
        app = open_app("", poll="1h")
        answer = app.test_client().get("/api/v1/queues", headers={"Authorization": f"Bearer {TOKEN}"})
        assert [each["counts"]["waiting"] for each in answer.json["queues"]] == [length]
        app.extensions["deck"].close()


def test_a_purged_queue_has_no_oldest_message(r, open_client):
    r.lpush("mail", json.dumps({"enqueued_at": time.time() - 60}))
    client = open_client(poll="1h")
    assert queues(client)["mail"]["oldest_age_seconds"] >= 60
    operate(client, action="delete", queue="mail", state="waiting", all=True)
    assert queues(client)["mail"]["oldest_age_seconds"] is None


def test_the_causes_of_a_capped_list_follow_its_contents(r, client):
    for error in ("invalid token: expired", "invalid token: revoked"):
        r.lpush("mail:dead", *[json.dumps({"error": error})] * 3)
        r.ltrim("mail:dead", 0, 2)
        causes = client.get("/api/v1/causes?queue=mail").json["causes"]
        assert [(each["summary"], each["count"]) for each in causes] == [(error, 3)]


def test_a_password_with_a_raw_slash_in_a_url_is_masked(r, client):
    r.lpush("mail:dead", json.dumps({"dsn": "postgres://u:pa/S3CR@h/db", "page": "http://h:80/@me"}))
    assert (
        listed(client)["messages"][0]["preview"]
        == '{"dsn": "postgres://u:••••••@h/db", "page": "http://h:80/@me"}'
    )


def test_a_stream_is_exported_and_imported_with_its_exact_fields(r, open_client):
    entries = [[b"k", b"1", b"k", b"2", b"_stream", b"mine"], [b"a", b"\xff"], [b"a", rb"\xff"]]
    for fields in entries:
        r.execute_command("XADD", "events", "*", *fields)
    client = open_client("")
    file = client.get("/api/v1/export?queue=events").data
    operate(client, action="delete", queue="events", state="waiting", all=True)
    assert "Line 1" in client.post("/api/v1/import?queue=events", data='{"body": "a"}').json["error"]
    client.post("/api/v1/import?queue=events", data=file)
    eventually(lambda: r.xlen("events") == 3)
    watched = client.application.extensions["deck"].catalog.clients["default"]
    assert [fields for _, fields in watched.call("XRANGE", "events", "-", "+")] == entries


@pytest.mark.parametrize("value", ["i:20250607;", 'a:1:{i:0;s:8:"20250607";}', 's:11:"a";20250607";'])
def test_a_secret_in_php_serialized_data_is_masked_whatever_its_type(r, client, value):
    command = f'O:3:"Job":2:{{s:2:"to";s:4:"mary";s:8:"password";{value}}}'
    r.lpush("mail:dead", json.dumps({"command": command}), json.dumps({"command": command})[:-1])
    previews = [each["preview"] for each in listed(client)["messages"]]
    assert [("mary" in each, "0607" in each) for each in previews] == [(True, False)] * 2
