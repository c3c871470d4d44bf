"""Recording a deck's runs turn by turn, for tests whose keys hold the real time."""

from queues.layouts.shared.polled_runs import IDLE_REST
from queues.monitor.runs.recorder import RunRecorder
from tests.support.processes import eventually
from tests.support.runs import figures


class RunRecording:
    """A new one on the same deck is a restart: it has only what the last one stored."""

    held = True

    def __init__(self, deck):
        self.deck = deck
        deck.monitor.look_now()
        (client,) = deck.catalog.clients.values()
        self._recorder = RunRecorder(deck.catalog, deck.store, client, self)

    def turn(self, rest=IDLE_REST):
        """Tells whether more is ready."""
        self.deck.clock.rest(rest)
        return self._recorder.turn() == 0

    def catch_up(self):
        while self.turn():
            pass
        return self

    def counts(self):
        """By queue and type: how many succeeded, failed and were retried."""
        return {key: (each.succeeded, each.failed, each.retried) for key, each in figures(self.deck).items()}

    def reaches(self, counts):
        """Waits for these counts, and shows that further turns and a restart add nothing."""
        eventually(lambda: sum(map(sum, self.catch_up().counts().values())) >= sum(map(sum, counts.values())))
        assert self.catch_up().catch_up().counts() == counts, self.counts()
        self.__init__(self.deck)
        assert self.catch_up().catch_up().counts() == counts, self.counts()

    def coverage(self):
        (client,) = self.deck.catalog.clients.values()
        names = {queue.id: queue.name for queue in self.deck.catalog.queues(client)}
        stored = self.deck.store.run_sources.coverage(client.id)
        return {names.get(id): each.coverage for (_, id), each in stored.items()}

    def skipped(self):
        (client,) = self.deck.catalog.clients.values()
        return self.deck.store.run_sources.progress(client.id).skipped


def commands_during(r, work):
    before = r.info("stats")["total_commands_processed"]
    work()
    return r.info("stats")["total_commands_processed"] - before - 1
