"""What a decision about a pattern would change, for an operator to see before it is saved."""

from dataclasses import dataclass

from queues.catalog.assembly import main_key
from queues.catalog.classification.evidence import KeyEvidence
from queues.catalog.other_keys import OtherKeys
from queues.catalog.patterns import without_ids
from queues.layouts import layout_of
from queues.model.other_keys import KeyAnswer, KeyDecision
from queues.model.queue import KeyUse, Queue, State
from queues.model.sample import Sample


@dataclass(frozen=True)
class Covered:
    """A sampled queue, as of the last sample."""

    queue: Queue
    counts: dict[State, int]
    alerts: int

    @property
    def parked(self) -> int:
        return self.counts.get(State.PARKED, 0)

    @property
    def in_use(self) -> bool:
        return bool(self.alerts or self.parked) or self.queue.use is KeyUse.QUEUE


@dataclass(frozen=True)
class Coverage:
    decision: KeyDecision
    queues: list[Covered]
    """Those with the most to lose come first."""
    other_keys: int
    """A lower bound."""

    @property
    def alerts(self) -> int:
        return sum(each.alerts for each in self.queues)

    @property
    def messages(self) -> int:
        return sum(sum(each.counts.values()) for each in self.queues)

    @property
    def parked(self) -> int:
        return sum(each.parked for each in self.queues)

    def hides_more_than(self, asked: Queue) -> bool:
        """Whether it hides any queue but the one that was asked about, and idle keys of the same pattern."""
        pattern = without_ids(main_key(asked))
        return self.decision.answer is KeyAnswer.OTHER and any(
            each.in_use or without_ids(main_key(each.queue)) != pattern
            for each in self.queues
            if each.queue.id != asked.id
        )


def coverage(
    decision: KeyDecision, key_evidence: KeyEvidence, others: OtherKeys, sample: Sample | None
) -> Coverage:
    """`key_evidence` includes the decision. A key for which another decision takes precedence is left out."""
    covered = []
    for queue in others.inventory.queues:
        if (
            layout_of(queue).hand_made
            and not queue.configured
            and key_evidence.decision(main_key(queue)) == decision
        ):
            stats = sample.by_id.get(queue.id) if sample else None
            alerts = len(sample.firing_alerts.get(queue.id, ())) if sample else 0
            covered.append(Covered(queue, stats.counts if stats else {}, alerts))
    covered.sort(key=lambda each: (-each.alerts, -each.parked, not each.in_use, each.queue.name))
    other_keys = 0
    for group in others.groups:
        matching = sum(key_evidence.decision(each.key) == decision for each in group.examples)
        other_keys += group.count if matching == len(group.examples) else matching
    return Coverage(decision, covered, other_keys)
