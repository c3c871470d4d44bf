"""The one function that says how a queue is doing. Pages, API, commands and notices all use it."""

from queues.model.health import Health, Rank
from queues.model.queue import KeyUse
from queues.model.sample import Reading, Sample
from queues.monitor.reasons import reason


def health(reading: Reading, sample: Sample, poll: float) -> Health:
    if sample.error or reading.error:
        return Health(Rank.UNKNOWN, reading.error or "Unknown")
    if concerns := sample.concerns.get(reading.id):
        return Health(Rank.FIRING, "; ".join(each.text for each in concerns.values()))
    if why := reason(reading, sample.at, poll):
        return Health(Rank.BACKING_UP, why)
    if reading.use is KeyUse.UNSURE:
        return Health(Rank.UNSURE, "Not known to be a queue")
    return Health(Rank.OK, "Healthy")
