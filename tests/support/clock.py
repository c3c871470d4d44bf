"""A clock that a test sets, and the background work of decks that it runs by that clock."""

import time
from contextlib import suppress

from queues.errors import Problem
from queues.model.clock import Clock
from tests.support.processes import eventually

TICK = 1
SPEED_OF_WORK = 1000


class SetClock(Clock):
    """It follows the real time until it is first set or advanced. From then on it stands still."""

    def __init__(self):
        self._at, self._rested = None, 0

    def now(self):
        return time.time() if self._at is None else self._at

    def monotonic(self):
        return self.now() + self._rested

    def stopwatch(self):
        """Work costs next to nothing, so a busy machine neither cuts a result short nor lengthens a rest."""
        return time.monotonic() / SPEED_OF_WORK

    def set(self, at):
        """With None it follows the real time again."""
        before, self._at = self.now(), at
        self._rested += max(0, before - self.now())

    def advance(self, seconds):
        self.set(self.now() + seconds)

    def rest(self, seconds):
        """Moves only the intervals, for a test whose keys hold real times."""
        self._rested += seconds


class Background:
    """Calls the turns of the decks' loops, second by second, with no thread of its own."""

    def __init__(self, clock):
        self._clock, self._due, self.decks = clock, {}, []
        self.traffic = []
        """Each is called before every tick. They play the producers and the workers."""

    def start(self, deck):
        self.decks.append(deck)
        self.run(TICK)
        return deck

    def stop(self, deck):
        self.decks.remove(deck)
        deck.close()

    def run(self, seconds):
        for _ in range(round(seconds / TICK)):
            self._tick()

    def until(self, check, seconds=600):
        """The first true answer of `check`, within so many seconds of the clock."""
        for _ in range(round(seconds / TICK)):
            if answer := check():
                return answer
            self._tick()
        raise AssertionError(f"still {answer!r} after {seconds} s")

    def stays(self, check, seconds=25):
        """For what must not happen. It fails unless a deck has been at work meanwhile."""
        for _ in range(round(seconds / TICK)):
            self._tick()
            assert check()
        assert any(self._is_recording(deck) for deck in self.decks), "no deck is at work"

    def _is_recording(self, deck):
        samples = (deck.store.samples.latest(client.id) for client in deck.catalog.clients.values())
        return any(each and self._clock.now() - each.at <= 2 * deck.settings.poll for each in samples)

    def _tick(self):
        self._clock.advance(TICK)
        self._play()
        for deck in self.decks:
            for loop in deck.loops:
                self._turn(loop)
                self._finish_operations(deck)

    def _turn(self, loop):
        """As its thread would, but an unexpected error fails the test."""
        if not (loop.wake.is_set() or self._due.get(loop, 0) <= self._clock.monotonic() + TICK / 2):
            return
        loop.wake.clear()
        rest = 1
        with suppress(Problem):
            rest = loop.turn()
        self._due[loop] = self._clock.monotonic() + rest

    def _finish_operations(self, deck):
        """One may be waiting for the workers, so they go on meanwhile."""
        eventually(lambda: not deck.executor.at_work or self._play(), 60)

    def _play(self):
        for play in self.traffic:
            play()
