"""A hand-made queue's worker, with a downstream service that a test can break."""

import json
import threading
import time
from collections import Counter


def job(number, error="timeout"):
    return json.dumps({"id": number, "error": error}).encode()


class Worker:
    """It pops `mail` from the right, and pushes what fails to `mail:dead`.

    Either `start` its threads, or let a Background call its `turn`.
    """

    def __init__(self, r, clock):
        self._clock, self._busy, self.at_once = clock, [], 1000
        self.r, self.down, self.seconds = r, False, 0
        self.tried, self.ran = Counter(), Counter()
        self.is_poison = lambda body: False
        self.as_dead = lambda body: body
        self._stopping, self._threads = threading.Event(), []

    def start(self, threads=1):
        for _ in range(threads):
            self._threads.append(threading.Thread(target=self._work))
            self._threads[-1].start()
        return self

    def stop(self):
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def turn(self):
        """Ends the jobs whose time is up, and takes as many as it has room for."""
        self._end_due()
        for body in self.r.rpop("mail", self.at_once - len(self._busy)) or ():
            self._busy.append((self._clock.now() + self.seconds, body, self._try(body)))
        self._end_due()

    def _end_due(self):
        while self._busy and self._busy[0][0] <= self._clock.now():
            self._end(*self._busy.pop(0)[1:])

    def _work(self):
        while not self._stopping.is_set():
            if popped := self.r.brpop("mail", 0.05):
                fails = self._try(popped[1])
                time.sleep(self.seconds)
                self._end(popped[1], fails)

    def _try(self, body):
        """Whether it will fail."""
        self.tried[body] += 1
        return self.down or self.is_poison(body)

    def _end(self, body, fails):
        if fails:
            self.r.lpush("mail:dead", self.as_dead(body))
        else:
            self.ran[body] += 1
