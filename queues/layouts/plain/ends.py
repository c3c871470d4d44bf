"""The ends of a hand-made queue: by the config, else by an operator, else as they were observed."""

from dataclasses import dataclass

from queues.config.schema import QueueConfig
from queues.model.queue import End, QueueSettings, Scores, Source

_POPS = {"list": ("left", "right"), Scores.PRIORITY.value: ("min", "max")}
_PLACES = {"left": "the left", "right": "the right", "min": "the lowest score", "max": "the highest score"}


@dataclass(frozen=True, slots=True)
class Ends:
    pop: str | None
    source: Source | None
    dead_oldest: End | None
    dead_order_fixed: bool
    contradiction: str | None


def ends_of(shape: str, config: QueueConfig | None, own: QueueSettings) -> Ends:
    # What was seen of a key that has since changed its type says nothing.
    observed = own.pop_observed if own.pop_observed in _POPS.get(shape, ()) else None
    pop, source = _first(config.pop if config else None, own.pop, observed)
    dead, dead_source = _first(
        config.dead_oldest if config else None, own.dead_oldest, own.dead_oldest_observed
    )
    sentences = []
    if pop and observed and observed != pop:
        sentences.append(
            f"Consumers were seen to take from {_PLACES[observed]}, but {_sayer(source)} {_PLACES[pop]}."
        )
    if dead and own.dead_oldest_observed not in (None, dead):
        sentences.append(
            f"New dead letters were seen to arrive at the {dead}, "
            f"but {_sayer(dead_source)} that the oldest is there."
        )
    oldest = dead or own.dead_oldest_by_times
    return Ends(pop, source, End(oldest) if oldest else None, bool(dead), " ".join(sentences) or None)


def _first(
    configured: str | None, answered: str | None, observed: str | None
) -> tuple[str | None, Source | None]:
    if configured:
        return configured, Source.CONFIG
    if answered:
        return answered, Source.OPERATOR
    return observed, Source.OBSERVED if observed else None


def _sayer(source: Source | None) -> str:
    return "the config says" if source is Source.CONFIG else "an operator said"
