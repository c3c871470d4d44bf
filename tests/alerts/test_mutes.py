import pytest

from queues.errors import Conflict, Invalid, NotFound
from queues.store.alerts import Mute
from tests.support.judging import member, queue

DEEP = '[[alert]]\nqueue = "*"\ndepth_above = 10\n'


def test_a_mute_outlasts_its_alert_in_the_list_and_lifting_it_announces_the_next(judging):
    watch = judging(DEEP)
    alerts = watch.deck.alerts
    watch.see(queue(waiting=50))
    alerts.mute(alerts.listed(0)[0].id, 7 * 86400, "ada")
    watch.see(queue(), seconds=60)
    watch.see(queue(waiting=50))
    assert watch.announced == ["firing", "resolved"]
    (mute,) = alerts.mutes()
    assert (mute.queue, mute.actor) == ("mail", "ada")
    alerts.unmute(mute.scope, "bob")
    watch.see(queue(waiting=50))
    assert (watch.announced, alerts.mutes()) == (["firing", "resolved", "firing"], [])
    with pytest.raises(NotFound):
        alerts.unmute(mute.scope, "bob")


def test_a_glob_muted_beforehand_silences_its_queues_and_no_other_nor_the_server(judging):
    watch = judging(DEEP)
    watch.deck.alerts.mute_glob("ma*", None, 3600, "ada")
    watch.see(queue("mail", 50), queue("sms", 50))
    watch.deck.alerts.mute_glob("*", "default", 3600, "ada")
    watch.see(error="Connection refused", seconds=50)
    assert [each.headline.partition(":")[0] for each in watch.news] == ["sms on default", "server default"]


def test_a_mute_from_a_familys_alert_covers_all_its_members(judging):
    watch = judging(DEEP + 'remind = "1m"')
    watch.see(member(1, 50), member(2))
    watch.deck.alerts.mute(watch.deck.alerts.listed(0)[0].id, 3600, "ada")
    watch.see(member(1, 50), member(2, 50), seconds=200)
    assert watch.announced == ["firing"]
    assert watch.deck.alerts.open()[0].has_own_mute


def test_a_mute_on_a_server_that_does_not_exist_is_refused(deck):
    with pytest.raises(Invalid, match="should be one of default"):
        deck.alerts.mute_glob("*", "other", 60, "ada")


def test_a_mute_that_a_released_store_holds_by_ids_alone_is_listed_by_name(deck):
    client = deck.catalog.clients["default"]
    for scope in (client.id, client.id + deck.catalog.find("mail").id, "another server's"):
        deck.store.alerts.mute(Mute(scope, deck.clock.now() + 60, "ada"))
    assert {(each.server, each.queue) for each in deck.alerts.mutes()} == {
        ("default", None),
        ("default", "mail"),
    }


def previewed(client, **typed):
    headers = {"HX-Request": "true", "HX-Target": "mute-preview"}
    return client.get("/alerts/mute", query_string={"duration": "1h", **typed}, headers=headers).text


def test_a_mute_says_what_it_matches_and_one_that_matches_nothing_needs_confirming(client, deck):
    assert "Matches 1 queue:" in previewed(client, queue="ma*")
    assert "No known queue matches mial. Did you mean mail?" in previewed(client, queue="mial")
    answer = client.post("/alerts/mute", data={"queue": "mial", "duration": "1h"})
    assert (answer.status_code, deck.alerts.mutes()) == (409, [])
    client.post("/alerts/mute", data={"queue": "mial", "duration": "1h", "anyway": "true"})
    assert [each.queue for each in deck.alerts.mutes()] == ["mial"]


def test_a_mute_shortens_another_only_if_that_is_confirmed(client, deck):
    deck.alerts.mute_glob("mail", None, 7 * 86400, "ada")
    assert "shorten the mute that ada set, which ends in 7 days" in previewed(client, queue="mail")
    assert client.post("/alerts/mute", data={"queue": "mail", "duration": "1h"}).status_code == 409
    assert deck.alerts.mutes()[0].until > deck.clock.now() + 86400
    client.post("/alerts/mute", data={"queue": "mail", "duration": "1h", "anyway": "true"})
    assert deck.alerts.mutes()[0].until < deck.clock.now() + 86400


def test_a_stale_button_on_an_alert_does_not_shorten_its_mute(judging):
    watch = judging(DEEP)
    watch.see(queue(waiting=50))
    alerts = watch.deck.alerts
    alerts.mute(alerts.listed(0)[0].id, 7 * 86400, "ada")
    with pytest.raises(Conflict, match="shorten the mute that ada set"):
        alerts.mute(alerts.listed(0)[0].id, 3600, "bob")
