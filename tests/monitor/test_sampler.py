from queues.layouts.plain import sampling
from queues.model.queue import State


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
