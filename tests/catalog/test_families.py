import random
import uuid
from fnmatch import fnmatchcase

import pytest
from pydantic import ValidationError

from queues.catalog.patterns import wider, without_ids
from queues.model.keys import key_bytes, key_text
from queues.model.queue import End, KeyUse, Source, State
from tests.support.keys import Passes, lists

TENANTS = '[[queue]]\nname = "tenants"\nkey = "jobs:*"\nfamily = true\npop = "left"\n'
WORDS = [f"{a}{b}x" for a in "abcdefghijklmno" for b in "abcdefghijklmno"]


@pytest.mark.parametrize(
    ("name", "ids", "family"),
    [
        ("jobs:tenant:{}", range(12), "jobs:tenant:*"),
        ("tenant-{}.jobs", [uuid.UUID(int=at * 7**40) for at in range(12)], "tenant-*.jobs"),
        ("jobs:{}", WORDS, "jobs:*"),
        ("jobs:shard{}", range(200), "jobs:shard*"),
        ("shop:{}", ["orders", "mail", *WORDS[:30]], None),
        ("q{}", range(1, 4), None),
        ("jobs:{}", range(1, 4), None),
        ("{}", range(30), None),
    ],
)
def test_queues_that_differ_only_in_an_id_are_a_family(r, open_deck, name, ids, family):
    lists(r, name, ids)
    r.rpush("mail", 1)
    found = {each.name: each.family for each in open_deck("").monitor.look_now().queue_stats}
    assert (found.pop("mail"), set(found.values()), len(found)) == (None, {family}, len(ids))


def test_every_pattern_of_a_key_matches_it_and_its_text_leads_back_to_it():
    chance = random.Random(1)
    parts = [b"a", b"7", b":", b"-", b"*", b"[", b"]", b"?", b"\\", b"x41", b"\xff", b"\n", b"deadbeef"]
    for _ in range(3000):
        key = b"".join(chance.choices(parts, k=chance.randint(1, 8)))
        assert key_bytes(key_text(key)) == key
        pattern = without_ids(key)
        assert all(fnmatchcase(key, each) for each in (pattern, *wider(pattern))), key


@pytest.mark.parametrize("more", ["", "discover = false\n"])
def test_the_members_of_a_configured_family_take_its_settings(r, open_deck, more):
    for key in ("jobs:a", "errors:a", "errors:b", "other"):
        r.rpush(key, 1)
    deck = open_deck(f'{more}{TENANTS}dead = "errors:*"\nread_only = true')
    assert set(Passes(deck).run().uses) == {"jobs:a", "jobs:b"} | (set() if more else {"other"})
    for name in "ab":
        queue = deck.catalog.find(f"jobs:{name}")
        assert (queue.family, queue.configured, queue.pop, queue.read_only) == ("jobs:*", True, "left", True)
        assert queue.bins[State.DEAD][0].key == f"errors:{name}".encode()


def test_a_companion_is_no_member_and_a_star_is_plain_outside_a_family(r, open_deck):
    for key in ("jobs:a", "jobs:a:dead", "x:1"):
        r.rpush(key, 1)
    deck = open_deck(f'{TENANTS}[[queue]]\nname = "x:*"')
    assert Passes(deck).run().uses == {"x:*": KeyUse.QUEUE, "jobs:a": KeyUse.QUEUE, "x:1": KeyUse.UNSURE}
    assert State.DEAD in deck.catalog.find("jobs:a").bins


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (TENANTS + 'dead = "errors"', "each need one"),
        (TENANTS.replace("*", "a"), "the key is a glob"),
        ('watch = ["a"]\nnot_queues = ["a"]', "in both"),
    ],
)
def test_a_config_that_cannot_be_meant_is_refused(open_deck, config, cause):
    with pytest.raises(ValidationError, match=cause):
        open_deck(config)


def test_members_share_an_end_that_several_have_and_none_contradicts(r, open_deck):
    lists(r, "jobs:{}", range(12))
    deck = open_deck("")
    passes = Passes(deck).run()
    passes.observe(["jobs:1", "jobs:2"], pop_observed="right")
    assert deck.catalog.find("jobs:0").pop is None
    passes.observe(["jobs:3"], pop_observed="right")
    assert (deck.catalog.find("jobs:0").pop, deck.catalog.find("jobs:0").pop_source) == (
        "right",
        Source.FAMILY,
    )
    passes.observe(["jobs:4"], pop="left")
    assert deck.catalog.find("jobs:0").pop is None


@pytest.mark.parametrize(
    ("config", "stored", "pop", "source", "contradiction"),
    [
        ("", {"pop_observed": "left"}, "left", Source.OBSERVED, None),
        ("", {"pop_observed": "min"}, None, None, None),
        (
            "",
            {"pop_observed": "left", "pop": "right"},
            "right",
            Source.OPERATOR,
            "an operator said the right",
        ),
        ('pop = "right"', {"pop_observed": "left", "pop": "left"}, "right", Source.CONFIG, "the config says"),
        ('pop = "left"', {"pop_observed": "left"}, "left", Source.CONFIG, None),
        ('dead_oldest = "left"', {"dead_oldest_observed": "right"}, None, None, "arrive at the left"),
    ],
)
def test_an_end_comes_from_the_config_an_operator_or_observation(
    open_deck, config, stored, pop, source, contradiction
):
    deck = open_deck(f'[[queue]]\nname = "mail"\ndead = "d"\n{config}')
    Passes(deck).observe(["mail"], **stored)
    queue = deck.catalog.find("mail")
    assert (queue.pop, queue.pop_source) == (pop, source)
    assert contradiction in queue.contradiction if contradiction else queue.contradiction is None
    assert "dead_oldest" not in config or queue.dead_list.head is End.LEFT


def test_a_new_setting_rebuilds_only_its_queue_and_gives_what_a_fresh_start_would(r, open_deck):
    lists(r, "jobs:{}", [*range(12), "1:dead", "2:processing"])
    r.zadd("later", {"a": 2e9})
    r.xadd("events", {"a": 1})
    r.rpush("events:dead", 1)
    r.rpush("mail", 1)
    config = '[[queue]]\nname = "mail"\nkey = "mq"'
    passes, chance = Passes(open_deck(config)).run(), random.Random(1)
    before = passes.catalog.find("jobs:0")
    passes.observe(["jobs:1"], pop_observed="left")
    assert passes.catalog.find("jobs:0") is before
    names = list(passes.uses)
    values = {"pop": "right", "pop_observed": "left", "behaviour": "capped", "dead_key": "jobs:9"}
    for _ in range(25):
        name = chance.choice(list(values))
        passes.observe(chance.sample(names, 2), **{name: chance.choice([values[name], None])})
        fresh = Passes(open_deck(config))
        assert passes.catalog.queues(passes.client) == fresh.catalog.queues(fresh.client)
