"""The latest sample of every server. It costs Redis nothing."""

from dataclasses import dataclass

from queues.model.queue import State
from queues.model.sample import Reading, Sample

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

    @property
    def firing(self) -> int:
        return sum(len(rules) for sample in self.samples.values() for rules in sample.concerns.values())

    @property
    def troubled(self) -> bool:
        return bool(self.firing or any(sample.error for sample in self.samples.values()))
