"""A hand-made queue's worker, in a thread, with a downstream service that a test can break."""

import json
import threading
import time
from collections import Counter


def job(number, error="timeout"):
    return json.dumps({"id": number, "error": error}).encode()


class Worker:
    """It pops `mail` from the right, and pushes what fails to `mail:dead`."""

    def __init__(self, r):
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

    def _work(self):
        while not self._stopping.is_set():
            if popped := self.r.brpop("mail", 0.05):
                body = popped[1]
                self.tried[body] += 1
                fails = self.down or self.is_poison(body)
                time.sleep(self.seconds)
                if fails:
                    self.r.lpush("mail:dead", self.as_dead(body))
                else:
                    self.ran[body] += 1
