"""The latest word on every queue, read from the store. It costs Redis nothing."""

import time
from dataclasses import dataclass

from queues.catalog import Catalog
from queues.model import Reading, Sample, State
from queues.store import Store

SHOWN_STATES = (State.WAITING, State.DELAYED, State.ACTIVE, State.DEAD)


@dataclass(frozen=True)
class Overview:
    samples: dict[str, Sample]
    """By server name. A sample that is too old to trust has an error that says so."""

    @property
    def sampled_at(self) -> float | None:
        return min((sample.good_at for sample in self.samples.values() if sample.good_at), default=None)

    @property
    def readings(self) -> list[Reading]:
        return [reading for sample in self.samples.values() for reading in sample.readings]

    def reading(self, server: str, queue_id: str) -> Reading | None:
        return next((each for each in self.samples[server].readings if each.id == queue_id), None)


def latest_overview(catalog: Catalog, store: Store) -> Overview:
    samples, now = {}, time.time()
    for link in catalog.links.values():
        sample = store.samples.latest(link.id)
        if sample is None:
            blanks = tuple(map(Reading.blank, catalog.queues(link)))
            sample = Sample(now, None, blanks, f"Waiting for the first sample of {link.address}.")
        elif now - sample.at > 3 * catalog.settings.poll + 10:
            sample = Sample(
                sample.at, sample.good_at, sample.readings, "The sampler has stopped or fallen behind."
            )
        samples[link.name] = sample
    return Overview(samples)
