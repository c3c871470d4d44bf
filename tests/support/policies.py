"""Short ways to look at what policies have done."""

from queues.model.queue import State
from tests.support.processes import eventually


def retry(after="2s", **terms):
    lines = [f"{name} = {value!r}" for name, value in ({"queue": "mail", "after": after} | terms).items()]
    return "\n".join(["[[retry]]", *lines, ""])


def standing(deck, index=0):
    return deck.policies.listed()[index].standings[0]


def runs(deck):
    """The policies' operations, oldest first."""
    return deck.store.operations.recent(1000, containing={"actor": "policy"})[::-1]


def settled(background, deck, gave_up=0):
    def check():
        state = standing(deck).state
        return state.requeued and (state.pending, state.gave_up, state.breaker.phase) == (
            0,
            gave_up,
            "waiting",
        )

    background.until(check)


def keep_pace(background, deck, driver, jobs):
    """The clock moves only while each of a real worker's jobs is dead or has run."""

    def at_rest():
        if State.DEAD not in deck.catalog.find("mail").bins:
            deck.monitor.look_now()
            return False
        dead = deck.select(deck.catalog.find("mail"), State.DEAD)
        return sum(len(page.picks) for page in dead.pages()) + len(driver.ran()) == jobs

    background.traffic.append(lambda: eventually(at_rest, 60))
