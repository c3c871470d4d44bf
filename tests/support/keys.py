"""Keys that are not queues, and passes of discovery over them."""

import time

from queues.catalog.discovery import Discovery


def rate_limiters(r, numbers, name="ratelimit:{}"):
    now = time.time()
    with r.pipeline(transaction=False) as pipeline:
        for at in numbers:
            pipeline.zadd(name.format(at), {str(now - 1): now - 1}).expire(name.format(at), 3600)
        pipeline.execute()


def lists(r, name, numbers, length=1):
    with r.pipeline(transaction=False) as pipeline:
        for at in numbers:
            pipeline.lpush(name.format(at), *range(length))
        pipeline.execute()


def past_times(count=30):
    return {f"u{at}": time.time() - 1000 + at for at in range(count)}


class Passes:
    """One process's discovery. Half a minute goes by before each pass, as far as its budget knows."""

    def __init__(self, deck):
        self.catalog, self.client = deck.catalog, deck.catalog.clients["default"]
        self._store, self._clock = deck.store, deck.clock
        self.discovery = Discovery(self.catalog, self.client)

    def run(self, times=1):
        for _ in range(times):
            self._clock.rest(30)
            for _ in self.discovery.run():
                pass
        return self

    def observe(self, names, **values):
        """As the sampler stores what it has seen."""
        for name in names:
            self._store.catalog.set(self.client.id, name, **values)

    @property
    def uses(self):
        return {queue.name: queue.use for queue in self.catalog.queues(self.client)}

    @property
    def others(self):
        return {
            g.pattern: (g.classification.verdict, g.count) for g in self.catalog.others(self.client).groups
        }
