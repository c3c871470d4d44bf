from queues.layouts.plain import sampling
from queues.model.queue import State
from queues.monitor import sampler


def test_a_queue_whose_sample_raises_fails_alone_and_is_logged(r, open_deck, monkeypatch, caplog):
    for key in "abc":
        r.rpush(key, key)

    real = sampling._time

    def failing(queue, bin, entry):
        return 1 / 0 if queue.name == "b" else real(queue, bin, entry)

    monkeypatch.setattr(sampling, "_time", failing)
    readings = open_deck("").monitor.look_now().readings
    assert [(each.counts.get(State.WAITING), bool(each.error)) for each in readings] == [
        (1, False),
        (None, True),
        (1, False),
    ]
    assert "ZeroDivisionError" in caplog.text


def test_many_idle_queues_take_turns_and_one_that_wakes_is_looked_at_every_poll(r, open_deck, monkeypatch):
    monkeypatch.setattr(sampler, "IDLE_AT_ONCE", 4)
    deck = open_deck("".join(f'[[queue]]\nname = "q{at}"\n' for at in range(40)))
    looking = sampler.Sampler(deck.catalog, deck.catalog.clients["default"])

    def lengths_asked(**more):
        r.config_resetstat()
        sample = looking.take(**more)
        return r.info("commandstats")["cmdstat_llen"]["calls"], sample.readings[39].backlog

    assert [lengths_asked()[0] for _ in range(4)] == [40, 40, 4, 4]
    r.lpush("q39", "a")
    assert [lengths_asked()[1] for _ in range(10)][-1] == 1
    r.lpush("q39", "b")
    assert lengths_asked()[1] == 2
    assert lengths_asked(touched=[deck.catalog.find("q38").id])[0] == 6
