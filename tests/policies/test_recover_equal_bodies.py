import pytest

from tests.support.policies import runs

POP = '[[queue]]\nname = "mail"\npop = "right"\n'
RECOVER = '[[recover]]\nqueue = "mail"\nheld_for = "10s"\n'


@pytest.mark.parametrize("key", ["mail:processing", "mail:processing:host-1:77"])
def test_a_worker_that_takes_equal_bodies_back_to_back_is_left_alone_until_it_hangs(
    r, background, healing, key
):
    def take_the_next():
        return (
            r.pipeline()
            .lrem(key, 1, "tick")
            .lpush("mail", "tick")
            .lmove("mail", key, "RIGHT", "LEFT")
            .execute()
        )

    take_the_next()
    deck = healing(RECOVER, queues=POP)
    background.stays(lambda: take_the_next()[0] == 1 and not runs(deck))
    background.until(lambda: r.lrange("mail", 0, -1) == [b"tick"])
    assert (r.llen(key), [each.action for each in runs(deck)]) == (0, ["requeue"])


def test_a_hung_worker_is_recovered_while_equal_bodies_wait(r, background, healing):
    r.lpush("mail", "tick", "tick")
    r.lmove("mail", "mail:processing:w1", "RIGHT", "LEFT")
    healing(RECOVER, queues=POP)
    background.until(lambda: r.llen("mail") == 2)
    assert r.llen("mail:processing:w1") == 0
