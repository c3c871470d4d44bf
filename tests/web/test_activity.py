import csv
import io

from tests.support.operations import MAIL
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
