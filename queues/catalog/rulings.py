"""What is settled about keys with no look at Redis: by the config, by operators, and by the sampler."""

import fnmatch
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from queues.catalog.patterns import wider, without_ids
from queues.config.schema import Settings
from queues.model.keys import key_bytes, key_text
from queues.model.other_keys import Classification, KeyAnswer, KeyClass, KeyDecision
from queues.model.queue import Behaviour, KeyUse, Kind, QueueSettings

SEVERAL = 3
"""So many members speak for their pattern."""
MOST_DOUBTS = 50
"""Once so many members have acted like queues, their pattern has no verdict."""


@dataclass(frozen=True, slots=True)
class Ruling:
    use: KeyUse
    evidence: str
    verdict: KeyClass | None = None

    @classmethod
    def against(cls, classification: Classification) -> "Ruling":
        return cls(KeyUse.OTHER, classification.evidence, classification.verdict)

    @property
    def classification(self) -> Classification | None:
        return Classification(self.verdict, self.evidence) if self.verdict else None


_ANSWERED = Ruling(KeyUse.QUEUE, "An operator has set its pop direction.")
_BY_BEHAVIOUR: dict[str | None, Ruling] = {
    Behaviour.QUEUE: Ruling(KeyUse.QUEUE, "It was seen to be fed and drained."),
    Behaviour.CAPPED: Ruling(
        KeyUse.OTHER, "It took new elements, and was trimmed to one length.", KeyClass.CAPPED
    ),
    Behaviour.RESCORED: Ruling(KeyUse.OTHER, "Its members stayed, and got new scores.", KeyClass.RESCORED),
}
_OF_QUEUES = Ruling(KeyUse.QUEUE, "Other keys of its pattern were seen to be queues.")
_OF_CAPPED = Ruling(
    KeyUse.OTHER, "Keys of this pattern took new elements, and were trimmed to one length.", KeyClass.CAPPED
)
_OF_RESCORED = Ruling(
    KeyUse.OTHER, "Keys of this pattern kept their members, and gave them new scores.", KeyClass.RESCORED
)


class Rulings:
    def __init__(
        self,
        settings: Settings,
        decisions: Sequence[KeyDecision],
        stored: Mapping[str, QueueSettings],
        ruled: Sequence[str] = (),
    ) -> None:
        """`ruled` holds the names and globs of the alert rules that were made in the browser."""
        names = [*ruled, *(rule.queue for rule in settings.alert if rule.conditions)]
        self._ruled = re.compile("|".join(_expression(name) for name in names if re.search(r"\w", name)))
        configured = [
            *(KeyDecision(pattern, KeyAnswer.QUEUE) for pattern in settings.watch),
            *(KeyDecision(pattern, KeyAnswer.OTHER) for pattern in settings.not_queues),
        ]
        self.decisions = sorted([*configured, *decisions], key=precedence)
        self._by_decision = [_decided(each) for each in self.decisions]
        self._matcher = re.compile("|".join(f"({_expression(each.pattern)})" for each in self.decisions))
        self.own = {key_bytes(name): ruling for name, each in stored.items() if (ruling := _own(each))}
        """By what is stored of the key itself."""
        self._members: dict[bytes, Counter[str]] = defaultdict(Counter)
        for key, ruling in self.own.items():
            for pattern in _patterns_of(key):
                self._members[pattern][ruling.verdict or ruling.use] += 1

    def decision(self, key: bytes) -> KeyDecision | None:
        at = self._first_match(key)
        return None if at is None else self.decisions[at]

    def decided(self, key: bytes) -> Ruling | None:
        at = self._first_match(key)
        return None if at is None else self._by_decision[at]

    def named_by_a_rule(self, key: bytes) -> bool:
        """Such a key is sampled whatever it looks like, or the rule would go blind."""
        return bool(self._ruled.pattern and self._ruled.fullmatch(key_text(key)))

    def of_pattern(self, pattern: bytes, kind: Kind) -> Ruling | None:
        """For those of its members that have no ruling of their own."""
        members = self._members.get(pattern)
        if not members:
            return None
        queues, capped, rescored = members[KeyUse.QUEUE], members[KeyClass.CAPPED], members[KeyClass.RESCORED]
        if queues >= SEVERAL and queues > capped + rescored:
            return _OF_QUEUES
        if self.in_doubt(pattern):
            return None
        if kind is Kind.LIST and capped >= SEVERAL:
            return _OF_CAPPED
        return _OF_RESCORED if kind is Kind.ZSET and rescored >= SEVERAL else None

    def in_doubt(self, pattern: bytes) -> bool:
        """Whether some members speak against calling all of them other keys."""
        members = self._members.get(pattern)
        return bool(members and (members[KeyUse.QUEUE] or members[KeyUse.UNSURE] >= MOST_DOUBTS))

    def _first_match(self, key: bytes) -> int | None:
        found = self._matcher.fullmatch(key_text(key)) if self.decisions else None
        return found.lastindex - 1 if found and found.lastindex else None


def precedence(decision: KeyDecision) -> tuple[int, int, bool]:
    """The more of a name a pattern spells out, the earlier it comes. Among equals, the config's does."""
    spelled = re.sub(r"\[.[^]]*\]", "_", decision.pattern)
    wildcards = spelled.count("*") + spelled.count("?")
    return wildcards - len(spelled), wildcards, decision.actor is not None


def _expression(pattern: str) -> str:
    return f"{re.escape(pattern)}|{fnmatch.translate(pattern)}"


@lru_cache(maxsize=50_000)
def _patterns_of(key: bytes) -> set[bytes]:
    pattern = without_ids(key)
    return {pattern, *wider(pattern)}


def _decided(decision: KeyDecision) -> Ruling:
    if decision.answer is KeyAnswer.QUEUE:
        said = f"{decision.actor} said to watch" if decision.actor else "The config says to watch"
        return Ruling(KeyUse.QUEUE, f"{said} {decision.pattern}.")
    said = f"{decision.actor} said" if decision.actor else "The config says"
    return Ruling(KeyUse.OTHER, f"{said} that {decision.pattern} is not a queue.", KeyClass.DECLARED)


def _own(stored: QueueSettings) -> Ruling | None:
    if stored.pop and stored.behaviour != Behaviour.QUEUE:
        return _ANSWERED
    if stored.behaviour in _BY_BEHAVIOUR:
        return _BY_BEHAVIOUR[stored.behaviour]
    return Ruling(KeyUse.UNSURE, stored.doubt) if stored.doubt else None
