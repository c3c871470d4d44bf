"""Made-up backlogs. Each takes a random source, and gives the depth at a number of seconds from its start."""

from queues.model.keys import digest
from queues.model.queue import KeyUse, State
from queues.model.sample import QueueStats, Sample

HOUR, DAY = 3600, 86400
ONSET = 1800
"""When a ramp begins to rise."""


def ramp(random, per_minute=40, base=0, noise=0):
    return lambda t: max(0, round(base + max(0, t - ONSET) * per_minute / 60 + random.gauss(0, noise)))


def slow_ramp(random):
    return ramp(random, per_minute=2)


def noisy_ramp(random):
    return ramp(random, base=500, noise=50)


def ramp_under_sawtooth(random):
    rise, teeth = ramp(random), sawtooth(random)
    return lambda t: rise(t) + teeth(t)


def ramp_on_plateau(random):
    return ramp(random, per_minute=400, base=50_000, noise=200)


def sawtooth(random):
    """Fills by about 600, and drains every minute."""
    phase = random.uniform(0, 60)
    return lambda t: round((t + phase) % 60 * random.uniform(9, 11))


def step(random):
    """Jumps by 5,000 every two hours, and stays there."""
    return lambda t: round(500 + (t + HOUR) // (2 * HOUR) * 5000 + random.gauss(0, 20))


def plateau(random):
    return lambda t: round(random.gauss(50_000, 200))


def wandering_plateau(random, level=50_000):
    """Workers just keep up with 50 messages a second, so the depth is a random walk."""
    depth, last = level, 0

    def at(t):
        nonlocal depth, last
        depth, last = abs(depth + random.gauss(0, 10 * (t - last) ** 0.5)), t
        return round(depth)

    return at


def small_wandering_plateau(random):
    return wandering_plateau(random, 2000)


def daily_batch(random):
    """100,000 messages arrive within five minutes, and are worked off in two hours."""
    start = random.uniform(HOUR / 2, HOUR)

    def at(t):
        since = (t - start) % DAY
        return round(max(0, 100_000 * min(since / 300, 1 - (since - 300) / (2 * HOUR))) + random.random() * 5)

    return at


def rising_wander(random):
    """Of 50 messages a second, workers leave 3."""
    walk = small_wandering_plateau(random)
    return lambda t: walk(t) + 3 * max(0, t - ONSET)


FLOW = dict.fromkeys((wandering_plateau, small_wandering_plateau, rising_wander), 3000)
"""In and out a minute, where a series stands for such traffic."""
RISING = [ramp, slow_ramp, noisy_ramp, ramp_under_sawtooth, ramp_on_plateau]
STEADY = [sawtooth, step, plateau, wandering_plateau, daily_batch]


def stats(depth, dead=0, name="mail", server="default", use=KeyUse.QUEUE, **more):
    counts = {State.WAITING: depth, State.DEAD: dead}
    return QueueStats(server, "plain", name, digest(name.encode()), False, use, counts, backlog=depth, **more)


def sample(at, *queue_stats):
    return Sample(at, at, queue_stats)
