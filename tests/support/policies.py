"""Short ways to look at what policies have done."""

import time

from tests.support.processes import eventually


def retry(after="100ms", **terms):
    lines = [f"{name} = {value!r}" for name, value in ({"queue": "mail", "after": after} | terms).items()]
    return "\n".join(["[[retry]]", *lines, ""])


def standing(deck, index=0):
    return deck.policies.listed()[index].standings[0]


def runs(deck):
    """The policies' operations, oldest first."""
    return deck.store.operations.recent(1000, containing={"actor": "policy"})[::-1]


def settled(deck, gave_up=0):
    def check():
        state = standing(deck).state
        return state.requeued and (state.pending, state.gave_up, state.breaker.phase) == (
            0,
            gave_up,
            "waiting",
        )

    eventually(check, 60)


def stays(check, seconds=1.5):
    """For what must not happen. The time is many times the policy's waits."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert check()
        time.sleep(0.02)
