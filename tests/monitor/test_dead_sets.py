from tests.support.watching import Watching


def test_a_dead_letter_that_replaces_one_of_the_same_second_is_counted(r, deck):
    r.lpush("mail", "waits")
    r.zadd("mail:dead", {"a": 1_700_000_000, "c": 1_700_000_000})
    mail = Watching(deck)
    assert mail.look().deaths.new == 0
    r.zpopmin("mail:dead")
    r.zadd("mail:dead", {"b": 1_700_000_000})
    assert mail.run(7).deaths.new == 1
