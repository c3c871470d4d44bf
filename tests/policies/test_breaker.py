"""The breaker against a model of a queue, its workers and an outage. No Redis and no real time."""

from dataclasses import dataclass, field
from itertools import pairwise
from random import Random

import pytest

from queues.policies.breaker import LARGEST_BATCH, LONGEST_WAIT, PROBE, Breaker, Phase, RoundCounts, decide
from queues.policies.budget import TIMES_MAX_ATTEMPTS, RetryBudget

TICK = 0.25


@dataclass
class World:
    dead: int
    after: float
    per_second: float = 200
    failure_takes: float = 0
    down: list = field(default_factory=list)
    """Pairs of start and end."""
    now: float = 0
    waiting: int = 0
    succeeded: int = 0
    failed: int = 0
    deepest: int = 0
    sends: list = field(default_factory=list)

    def run(self, seconds):
        breaker, failing, sent, back, effort = Breaker(), [], 0, 0, 0
        while self.now < seconds and (self.dead or self.waiting or failing):
            self.now += TICK
            effort = effort % 1 + self.per_second * TICK
            taken = min(self.waiting, int(effort))
            self.waiting -= taken
            if any(start <= self.now < end for start, end in self.down):
                failing += [(self.now + self.failure_takes, taken)] * bool(taken)
            else:
                self.succeeded += taken
            came = sum(count for at, count in failing if at <= self.now)
            failing = [each for each in failing if each[0] > self.now]
            self.dead, self.failed, back = self.dead + came, self.failed + came, back + came
            took = self.failure_takes if came and not self.waiting else None
            opened = breaker.round is None
            seen = RoundCounts(
                self.dead, True, sent, 0 if opened else back, bool(self.waiting), failure_time=took
            )
            breaker, count = decide(breaker, seen, self.after, self.now)
            assert 0 <= count <= min(self.dead, LARGEST_BATCH)
            if count:
                assert not self.waiting
                sent, back = (count, 0) if opened else (sent + count, back)
                self.dead, self.waiting, self.deepest = self.dead - count, count, max(self.deepest, count)
                self.sends.append((self.now, count, breaker.phase))
        return self


def world(seed, **fixed):
    random = Random(seed)
    after = random.choice([5, 20, 60])
    values = {
        "dead": random.randint(2000, 30_000),
        "after": after,
        "per_second": random.choice([20, 200, 3000]),
        "failure_takes": random.uniform(0, 0.9) * after,
    }
    return World(**values | fixed), random


@pytest.mark.parametrize("seed", range(20))
def test_an_outage_costs_only_probes_whose_waits_double_and_its_end_drains_everything(seed):
    model, random = world(seed)
    dead, end = model.dead, random.uniform(10, 1500)
    model.down = [(0, end)]
    model.run(20_000)
    during = [each for each in model.sends if each[0] < end - TICK]
    assert {(count, phase) for _, count, phase in during} == {(PROBE, Phase.PROBING)}
    for number, (earlier, later) in enumerate(pairwise(during), 1):
        wait = min(model.after * 2**number, LONGEST_WAIT)
        assert wait <= later[0] - earlier[0] <= wait + model.failure_takes + 4 * TICK
    assert (model.succeeded, model.dead) == (dead, 0) and model.failed <= 0.02 * dead + PROBE
    drained_at = next(at for at, _, phase in model.sends if phase is Phase.DRAINING)
    wait, probe = model.after * 2 ** len(during), max(2 * model.failure_takes + 2, model.after) + 4 * TICK
    assert drained_at - end <= wait + probe + model.failure_takes + 4 * TICK


@pytest.mark.parametrize("seed", range(10))
def test_with_no_consumer_one_probe_is_all_that_is_ever_sent(seed):
    model = world(seed, per_second=0)[0].run(3000)
    assert [count for _, count, _ in model.sends] == [PROBE]


@pytest.mark.parametrize("seed", range(20))
def test_an_outage_that_returns_during_the_drain_costs_a_few_batches(seed):
    model, random = world(seed, dead=200_000, failure_takes=0, after=5)
    start = random.uniform(20, 50)
    model.down = [(start, 1000)]
    model.run(1000)
    assert 0 < model.failed <= 2 * model.deepest + 10 * PROBE
    assert model.sends[-1][1:] == (PROBE, Phase.PROBING)


@pytest.mark.parametrize("per_second", [2, 20, 200, 3000])
def test_the_pace_grows_to_what_workers_take_in_a_few_seconds(per_second):
    model = World(20_000, 5, per_second).run(300)
    assert min(per_second, LARGEST_BATCH) <= model.deepest <= max(20, 3.5 * per_second)


@pytest.mark.parametrize("seed", range(20))
def test_any_counts_leave_the_breaker_within_its_bounds(seed):
    random, breaker, now = Random(seed), Breaker(), 0
    for _ in range(500):
        now += random.choice([0, 0.2, 3, 500])
        due, sent, back, held, working = (random.choice([0, 1, 5, 300, 10**6]) for _ in range(5))
        coins = [random.random() < 0.3 for _ in range(3)]
        seen = RoundCounts(
            due, coins[0], sent, back, coins[1], held, random.choice([None, 0, 9]), working, coins[2]
        )
        before, (breaker, count) = breaker, decide(breaker, seen, 10, now)
        assert decide(before, seen, 10, now) == (breaker, count)
        assert 0 <= count <= min(due, LARGEST_BATCH if breaker.phase is Phase.DRAINING else PROBE)
        assert not (count and before.round and (seen.in_line or seen.disturbed))
        assert breaker.first_backoff.until <= breaker.backoff.until <= now + LONGEST_WAIT
        if (before.phase, breaker.phase) == (Phase.PROBING, Phase.DRAINING):
            assert not (seen.in_line or seen.disturbed) and back < sent


def test_failures_of_messages_that_were_tried_before_do_not_hold_up_new_ones():
    breaker, now = Breaker(), 0
    for _ in range(6):
        now = breaker.backoff.until
        breaker, count = decide(breaker, RoundCounts(1, first_tries=False), 10, now)
        breaker, _ = decide(breaker, RoundCounts(sent=count, back=count), 10, now)
    assert decide(breaker, RoundCounts(1, first_tries=False), 10, now + 1).send == 0
    assert decide(breaker, RoundCounts(1, first_tries=True), 10, now + 1).send == 1


@pytest.mark.parametrize("seed", range(20))
def test_messages_that_always_come_back_as_new_ones_use_up_the_budget(seed):
    random = Random(seed)
    dead, most = random.randint(1, 300), random.randint(1, 6)
    budget, now, sent = RetryBudget(), 10_000, 0
    while (budget := budget.counted(dead, dead, most, now)).left:
        count = random.randint(1, min(dead, budget.left))
        budget, sent = budget.spent(count, True, now), sent + count
        now += random.uniform(0, 800)
    assert sent == TIMES_MAX_ATTEMPTS * most * dead
    assert budget.counted(dead + 1, dead + 1, most, now).left == TIMES_MAX_ATTEMPTS * most
