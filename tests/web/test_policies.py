import pytest

from queues.config.load import load_settings
from queues.errors import Invalid
from tests.support.operations import MAIL, numbered
from tests.support.policies import retry
from tests.support.processes import eventually
from tests.support.workers import job

NEW = {"kind": "retry", "terms": {"queue": "mail", "after": "1h", "name": "<b>night</b>"}}


def test_a_policy_is_added_once_stopped_and_deleted_and_each_step_is_logged(client):
    for _ in range(2):
        [policy] = client.post("/api/v1/policies", json=NEW).json["policies"]
    assert policy["summary"] == "Retries dead letters after 1 h, up to 5 times each."
    assert "&lt;b&gt;night" in (page := client.get("/policies").text) and "<b>night" not in page
    assert client.post(f"/api/v1/policies/stop?id={policy['id']}").json["policies"][0]["stopped"]
    assert client.post("/api/v1/policies/stop").json["stopped"]
    assert not client.post("/api/v1/policies/start").json["stopped"]
    assert client.post(f"/api/v1/policies/{policy['id']}/delete").json["policies"] == []
    events = [each["text"].split()[0] for each in client.get("/api/v1/timeline?queue=mail").json["events"]]
    assert events == ["Add", "Stop", "Stop", "Start", "Delete"]


def test_one_from_the_file_can_be_stopped_but_not_deleted(open_client):
    client = open_client(MAIL + retry("1h"))
    id = client.get("/api/v1/policies").json["policies"][0]["id"]
    assert "config file" in client.post(f"/api/v1/policies/{id}/delete").json["error"]
    assert client.post(f"/api/v1/policies/stop?id={id}").json["policies"][0]["stopped"]


@pytest.mark.parametrize(("bodies", "warns"), [([job(1), job(2)], False), (numbered(2), True)])
def test_the_preview_counts_and_warns_of_messages_with_no_id_and_stores_nothing(r, client, bodies, warns):
    r.lpush("mail:dead", *bodies)
    eventually(lambda: client.get("/api/v1/queues").json["queues"][0]["counts"]["dead"])
    preview = client.get("/policies/preview?kind=retry&queue=m*").text
    assert "take 2 dead letters now" in preview and ("bounds the policy as a whole" in preview) == warns
    assert (client.get("/api/v1/policies").json["policies"], r.llen("mail:dead")) == ([], 2)


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ('[[retry]]\nqueue = "a"\nafter = 60', "retry #1, after: 60 is not a duration"),
        ('[[retry]]\nqueue = "a"\nmax_attempts = 0', "max_attempts: should be greater"),
        ('[[retry]]\nqueue = "a"\nmax_attempts = true', "max_attempts: should be a number"),
        ('[[retry]]\nqueue = "a"\nmatch = " "', "match: should not be blank"),
        ('[[retry]]\nqueue = "a"\nserver = "b"', "retry #1, server: should be one of default"),
        ('[[retry]]\nqueue = "a"\nattempts = 3', "did you mean 'max_attempts'"),
        ('[[recover]]\nqueue = "a"', "recover #1, held_for: is required"),
        ('[retry]\nqueue = "a"', "double brackets"),
    ],
)
def test_a_wrong_policy_is_refused_with_its_cause(tmp_path, section, cause):
    (tmp_path / "qdeck.toml").write_text(section)
    with pytest.raises(Invalid, match=cause):
        load_settings(tmp_path / "qdeck.toml")
