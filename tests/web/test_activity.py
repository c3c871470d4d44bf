import csv
import io
import re

from queues.operations.activity import record_settings
from queues.store.changes import AuditEntry
from tests.support.operations import MAIL, act
from tests.support.people import script, user
from tests.support.processes import eventually


def test_the_activity_names_the_person_filters_and_exports_formulas_as_text(r, open_client):
    client = open_client(f'{MAIL}[[queue]]\nname = "=1+1"\npop = "right"')
    kim, ci = user(client.application, "@kim", "operator"), script(client.application, "ci", "operator")
    r.lpush("=1+1", "a", "b")
    r.lpush("mail:dead", "c")
    for somebody, action, queue, state in (
        (kim, "delete", "=1+1", "waiting"),
        (ci, "requeue", "mail", "dead"),
    ):
        order = {"action": action, "queue": queue, "state": state, "all": True}
        assert somebody.post("/api/v1/operations", json=order).status_code == 200
    eventually(lambda: "running" not in client.get("/api/v1/operations.csv").text)

    def exported(**query):
        rows = csv.DictReader(io.StringIO(client.get("/api/v1/operations.csv", query_string=query).text))
        return [(row["actor"], row["queue"], row["changed"]) for row in rows]

    by_ci, by_kim = ("ci (API)", "mail", "1"), ("'@kim", "'=1+1", "2")
    assert exported() == [by_ci, by_kim]
    assert exported(actor="KIM") == exported(queue="1+1") == exported(action="delete") == [by_kim]
    assert exported(actor="%") == exported(actor="kim", action="requeue") == []
    page = client.get("/activity?actor=kim").text
    assert "<td>@kim</td>" in page
    assert "ci (API)" not in page
    assert "operations.csv?actor=kim" in page


def test_changes_are_listed_among_operations_and_those_to_people_only_for_admins(r, open_client):
    client = open_client()
    app, deck = client.application, client.application.extensions["deck"]
    root, viewer = user(app, "root", "admin"), script(app, "vi", "viewer")
    r.lpush("mail", "a", "b")
    root.post("/alerts/rule", data={"queue": "mail", "depth_above": "1"})
    [alert] = eventually(lambda: deck.alerts.listed(0))
    [rule] = deck.store.alerts.rules()
    for duration in ("1h", "0s"):
        root.post(f"/alerts/{alert.id}/mute?duration={duration}")
    act(deck, "delete", state="waiting", all=True)
    root.post("/alerts/rule", data={"id": rule, "queue": "mail", "depth_above": "5"})
    root.post(f"/alerts/rule/{rule}/delete")
    record_settings(deck.store, deck.catalog.find("mail"), "root", pop="left")
    root.post("/people/add", data={"kind": "token", "name": "ci"})
    root.post("/people/remove", data={"kind": "token", "name": "ci"})
    assert root.post("/people/remove", data={"kind": "token", "name": "ci"}).status_code == 404

    def summaries(somebody, query):
        rows = csv.DictReader(io.StringIO(somebody.get(f"/api/v1/operations.csv?{query}").text))
        return [row["summary"] for row in rows]

    [deleted] = summaries(root, "")
    for_all = [
        "Set the pop direction to left",
        "Delete a rule: queue = mail, depth_above = 5",
        "Change a rule to: queue = mail, depth_above = 5 (was queue = mail, depth_above = 1)",
        deleted,
        "Unmute the alerts",
        "Mute the alerts for 60 min",
        "Add a rule: queue = mail, depth_above = 1",
    ]
    people = ["Revoke the token ci", "Add the token ci as viewer"]
    assert summaries(viewer, "changes=true") == summaries(root, "changes=true&queue=mail") == for_all
    assert summaries(root, "changes=true")[:9] == people + for_all
    for somebody, seen in ((root, people), (viewer, [])):
        changes = somebody.get("/api/v1/changes?action=token&actor=root").json["changes"]
        assert [each["summary"] for each in changes] == seen
        page = somebody.get("/activity").text
        assert [text for text in people + for_all if text in page] == seen + for_all
    assert [each["summary"] for each in root.get("/api/v1/operations").json["operations"]] == [deleted]


def test_the_pages_of_the_activity_follow_each_other_and_name_the_server(server, start_redis, open_client):
    servers = [{"name": "one", "url": server.url}, {"name": "two", "url": start_redis().url}]
    client = open_client("", server=servers)
    for number in range(60):
        change = AuditEntry("kim", "mute", f"Number {number}.", "two", "plain", "mail", at=1000 + number)
        client.application.extensions["deck"].store.changes.add(change)
    first = client.get("/activity").text
    second = client.get(re.search(r'href="(.*?)">Older', first)[1]).text
    assert re.findall(r"Number (\d+)", first + second) == [str(number) for number in range(59, -1, -1)]
    assert (first.count("on two"), "Older" in second) == (50, False)


def test_the_rule_dialog_keeps_the_server_that_it_was_opened_for(client):
    assert 'name="server" value="default"' in client.get("/alerts/rule?queue=mail&server=default").text


def test_a_queues_settings_are_recorded_from_the_question_and_from_an_order(r, open_client):
    r.lpush("jobs", "a")
    r.lpush("other:dead", "a")
    client = open_client("")
    eventually(lambda: "other" in client.get("/api/v1/queues").text)
    client.post("/queue/end", data={"queue": "jobs", "end": "left"})
    order = {"action": "requeue", "queue": "other", "all": True, "pop": "right", "confirm_target": True}
    assert client.post("/api/v1/operations", json=order).status_code == 200
    changes = client.get("/api/v1/changes").json["changes"]
    assert [each["queue"] for each in changes] == ["other", "other", "jobs"]


def test_whoever_cancels_an_operation_or_gives_up_its_undo_is_recorded(r, client):
    r.lpush("mail", *range(500))
    order = {"action": "delete", "queue": "mail", "state": "waiting", "all": True, "rate": 5}
    path = f"/api/v1/operations/{client.post('/api/v1/operations', json=order).json['id']}"
    eventually(lambda: client.get(path).json["changed"])
    eventually(lambda: client.post(f"{path}/cancel").json["status"] == "cancelled")
    client.post(f"{path}/free")
    changes = client.get("/api/v1/changes").json["changes"]
    assert [(each["action"], each["actor"]) for each in changes] == [
        ("free", "admin token (API)"),
        ("cancel", "admin token (API)"),
    ]
