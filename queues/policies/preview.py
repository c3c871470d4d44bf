"""What a policy would take if it were saved now. It only reads."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from queues.browse.selection import Selection
from queues.errors import Problem, TargetUnseen
from queues.layouts import layout_of
from queues.layouts.shared.doubts import DoubtsFailures
from queues.model.message import Message, Ref
from queues.model.queue import KeyUse, Queue
from queues.policies.budget import TIMES_MAX_ATTEMPTS
from queues.policies.candidates import doubt_of
from queues.policies.controller import Services, check_not_stopped, check_one_group, check_route, request_for
from queues.policies.policy import Policy, PolicyKind
from queues.policies.state import Batch

MOST_QUEUES, SAMPLE, SECONDS = 8, 50, 1.5
NO_IDS = (
    "If a message has no id, and a worker changes it as it fails, qdeck cannot tell it again. "
    "It then takes new dead letters for those it sent, and bounds the policy as a whole: at most {} requeues "
    "for each dead letter that is surely new."
)

BY_ID = "Attempts go by id. A message that gets a new id each time it fails is stopped after about {}."


@dataclass(frozen=True)
class QueuePreview:
    """What a policy would take in one queue."""

    queue: Queue
    count: int = 0
    complete: bool = True
    examples: list[Message] = field(default_factory=list)
    problem: Problem | None = None
    caveats: tuple[str, ...] = ()

    @property
    def unseen(self) -> bool:
        return isinstance(self.problem, TargetUnseen)


@dataclass(frozen=True)
class PolicyPreview:
    policy: Policy
    covered: int
    """How many queues it applies to."""
    occupied: int
    """Of those, how many have messages of its state."""
    shares: list[QueuePreview]
    """The previews of the fullest queues."""

    @property
    def caveats(self) -> list[str]:
        return list(dict.fromkeys(text for share in self.shares for text in share.caveats))


def preview(services: Services, policy: Policy) -> PolicyPreview:
    counts: list[tuple[int, Queue]] = []
    for client in filter(policy.runs_on, services.catalog.clients.values()):
        sample = services.store.samples.latest(client.id)
        for queue in services.catalog.queues(client):
            stats = sample.by_id.get(queue.id) if sample else None
            if queue.use is not KeyUse.OTHER and policy.covers(queue):
                counts.append((stats.counts.get(policy.state, 0) if stats else 0, queue))
    fullest = [queue for _, queue in sorted(counts, key=lambda each: -each[0]) if policy.state in queue.bins]
    occupied = sum(count > 0 for count, _ in counts)
    shown = fullest[: min(max(1, occupied), MOST_QUEUES)]
    shares = [_share(services, policy, queue, SECONDS / len(shown)) for queue in shown]
    return PolicyPreview(policy, len(counts), occupied, shares)


def _share(services: Services, policy: Policy, queue: Queue, seconds: float) -> QueuePreview:
    try:
        selection = Selection.of(services.catalog, queue, policy.state, policy.filter)
        selection.patience = 1
        first = selection.listing(SAMPLE, selection.start(), seconds / 2)
        count, complete = selection.length(), True
        if selection.filtered:
            rest = selection.listing(None, first.cursor, seconds / 2)
            count, complete = first.matched + rest.matched, rest.cursor is None
    except Problem as problem:
        return QueuePreview(queue, complete=False, problem=problem)
    caveats, obstacle = list[str](), None
    names = Counter(message.identity for message in first.messages if message.identity)
    if policy.kind is PolicyKind.RETRY and layout_of(queue).hand_made:
        unsure = not names or any(not name.is_id or times > 1 for name, times in names.items())
        caveats += [(NO_IDS if unsure else BY_ID).format(TIMES_MAX_ATTEMPTS * policy.max_attempts)]
    try:
        if policy.kind is PolicyKind.RETRY:
            reasons = set(_doubts(services, selection, [each.ref for each in first.messages]))
            caveats += [f"It leaves a dead letter alone if {reason}." for reason in reasons if reason]
        if policy.only_queue:
            check_not_stopped(services.store)
        else:
            check_one_group(services.catalog, queue)
        caveats += check_route(services.operations, policy, request_for(policy, queue, Batch("preview")))
    except Problem as problem:
        obstacle = problem
    return QueuePreview(queue, count, complete, first.messages[:3], obstacle, tuple(caveats))


def _doubts(services: Services, selection: Selection, refs: list[Ref]) -> Iterator[str | None]:
    """A layout judges a message as it is stored, which a listing does not keep."""
    settings, now = services.catalog.settings, services.store.clock.now()
    if not isinstance(selection.layout, DoubtsFailures):
        return
    for part, found in selection.find_all(refs, thorough=False):
        for entry in selection.loaded(part, list(found.values())):
            yield doubt_of(selection, part, entry, settings, now)
