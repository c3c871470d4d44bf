import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from queues.broker.census import BLOCK, Census


@pytest.fixture
def link(deck):
    return deck.catalog.links["default"]


def owner(member):
    return member.partition(b":")[0] or None


def fill(r, count, score=lambda number: number / 7):
    r.zadd("set", {f"{'abc'[number % 3]}:{number}": score(number) for number in range(count)})


def truth(r):
    return Counter(filter(None, map(owner, r.zrange("set", 0, -1))))


def test_counts_follow_additions_and_removals_at_once(r, link):
    census, dice = Census(owner), random.Random(5)
    for step in range(60):
        scores = [dice.uniform(-50, 50), dice.uniform(-50, 50), 7, float("inf"), float("-inf")]
        if dice.random() < 0.6:
            spread = dice.choice([0, 30])
            names = (f"{dice.choice(['a', 'b', ''])}:{step}:{at}" for at in range(dice.randint(1, 900)))
            score = dice.choice(scores)
            r.zadd("set", {name: score + dice.random() * spread for name in names})
        else:
            r.zremrangebyscore("set", *sorted(dice.sample(scores, 2)))
        assert census.counts(link, b"set") == truth(r)


@pytest.mark.parametrize("score", [float, lambda number: 1], ids=["spread", "tied"])
def test_polls_of_an_unchanged_set_read_a_block_each_on_average(r, link, score):
    fill(r, 20 * BLOCK, score)
    read = []
    census = Census(lambda member: read.append(member) or owner(member))
    census.counts(link, b"set")
    read.clear()
    assert [census.counts(link, b"set") for _ in range(5)] == [truth(r)] * 5
    assert len(read) <= 5 * BLOCK


def test_an_addition_that_hides_a_removal_is_noticed_within_one_round(r, link):
    fill(r, 6 * BLOCK, float)
    census = Census(owner)
    census.counts(link, b"set")
    r.zrem("set", "a:2400")
    r.zadd("set", {"new:1": 2400})
    assert [census.counts(link, b"set") for _ in range(6)][-1] == truth(r)


def test_a_set_beyond_the_budget_has_no_counts_until_it_has_all_been_read(r, link):
    fill(r, 10 * BLOCK)
    census = Census(owner, budget=4 * BLOCK)
    answers = [census.counts(link, b"set") for _ in range(4)]
    assert answers[:2] == [None, None]
    assert answers[-1] == truth(r)


def test_threads_share_one_reading(r, link):
    fill(r, 20 * BLOCK)
    read = []
    census = Census(lambda member: read.append(member) or owner(member))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: census.counts(link, b"set"), range(4))) == [truth(r)] * 4
    assert len(read) <= 24 * BLOCK


def test_servers_with_the_same_key_are_counted_apart(r, link, start_redis, open_deck):
    second = start_redis()
    fill(r, 3 * BLOCK, float)
    second.client.zadd("set", {f"z:{number}": number for number in range(3 * BLOCK)})
    census = Census(owner)
    assert census.counts(link, b"set") == truth(r)
    assert census.counts(open_deck(url=second.url).catalog.links["default"], b"set") == {b"z": 3 * BLOCK}
