"""One server's queues, built from the config, the findings and what is stored about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from queues.broker.client import Client
from queues.catalog import families, hints
from queues.catalog.rulings import Ruling, Rulings
from queues.config.schema import QueueConfig, Settings
from queues.config.values import matches
from queues.layouts import FRAMEWORKS, LAYOUTS
from queues.layouts.shared import shapes
from queues.model.keys import key_text
from queues.model.other_keys import Decision, Judgement
from queues.model.queue import Finding, KeyUse, Queue, QueueSettings

NOT_A_QUEUE = {"*": "it is not taken for a queue"}
_OWNED = {"*": "its keys belong to a job framework, which a plain action would corrupt"}

_CONFIGURED = Ruling(KeyUse.QUEUE, "It is in the config.")
_FRAMEWORK = Ruling(KeyUse.QUEUE, "Its keys are a job framework's.")
_COMPANION = Ruling(KeyUse.QUEUE, "It has a key for dead, processing or delayed messages.")
_UNSURE = Ruling(KeyUse.UNSURE, "It has not yet been seen to be fed and drained.")


class Known:
    """It is built once for each revision of the store, and never changed."""

    def __init__(
        self,
        client: Client,
        settings: Settings,
        revision: str,
        findings: dict[Finding, float],
        stored: Mapping[str, QueueSettings],
        decisions: Sequence[Decision],
    ) -> None:
        self.revision, self.findings, self.stored = revision, findings, stored
        self.settings = settings.for_server(client.name)
        self.rulings = Rulings(settings, decisions, stored)
        self.plain = {each.key: each for each in findings if each.layout == shapes.PLAIN}
        self.by_id: dict[str, Queue] = {}
        self.by_name: dict[str, list[Queue]] = {}
        self.queues: list[Queue] = []
        """Without the other keys."""
        self.others: list[tuple[Queue, Judgement]] = []
        self.queue_keys: set[bytes] = set()
        """The keys of the hand-made queues that are surely queues."""
        self._owned_keys: list[Callable[[bytes], bool]] = []
        self._client, self._family_globs = client, families.family_globs(self.settings)
        self._build()
        watched = {key for queue in self.queues if hand_made(queue) for key in queue.keys}
        self.counted = len(findings) - len(self.plain) + len(watched & self.plain.keys())
        """The findings that count against discovery's limit."""

    def owned(self, key: bytes) -> bool:
        return any(owns(key) for owns in self._owned_keys)

    def unowned(self, keys: list[bytes]) -> list[bytes]:
        for owns in self._owned_keys:
            keys = [key for key in keys if not owns(key)]
        return keys

    def wanted(self, key: bytes) -> bool:
        """Whether the config lets discovery show it."""
        return (self.settings.discover and shapes.wanted(key, self.settings)) or self.in_a_family(key)

    def in_a_family(self, key: bytes) -> bool:
        return bool(self._family_globs) and families.in_a_family(key, self._family_globs, self.settings)

    def config_of(self, queue: Queue) -> QueueConfig | None:
        """Of a family's member, the family's with the member's keys."""
        return self._configs.get(queue.name) if queue.configured else None

    def _build(self) -> None:
        settings, members = families.with_members(self.settings, list(self.plain.values()))
        self._configs = {config.name: config for config in settings.queue}
        queues = sorted(self._from_layouts(settings), key=lambda queue: not queue.configured)
        names = [_main_key(queue) if hand_made(queue) else queue.name.encode() for queue in queues]
        patterns = families.patterns_among(queues, names)
        rulings = [self._ruling(queue, pattern) for queue, pattern in zip(queues, patterns, strict=True)]
        named = families.family_names(
            [
                (queue.layout, pattern)
                for queue, pattern, ruling in zip(queues, patterns, rulings, strict=True)
                if not queue.configured and ruling.use is not KeyUse.OTHER
            ]
        )
        locked = {config.name for config in settings.queue if config.read_only}
        for queue, pattern, ruling in zip(queues, patterns, rulings, strict=True):
            config = members.get(queue.name) if queue.configured else None
            family = config.keys[0] if config else None
            queue = replace(
                queue,
                use=ruling.use,
                evidence=ruling.evidence,
                family=family if queue.configured else named.get((queue.layout, pattern)),
                read_only=(queue.configured and queue.name in locked) or self._read_only(queue, config),
                refusals=NOT_A_QUEUE if ruling.use is KeyUse.OTHER else queue.refusals,
            )
            if judgement := ruling.judgement:
                self.others.append((queue, judgement))
            else:
                self.queues.append(queue)
        self.queues = families.with_shared_ends(self.queues, self.stored)
        for queue in (*self.queues, *(queue for queue, _ in self.others)):
            self.by_id[queue.id] = queue
            self.by_name.setdefault(queue.name, []).append(queue)
            if queue.use is KeyUse.QUEUE and hand_made(queue):
                self.queue_keys.update(queue.keys)

    def _from_layouts(self, settings: Settings) -> list[Queue]:
        queues, server = [], self._client.name
        for layout in FRAMEWORKS if settings.discover else ():
            own = [each for each in self.findings if each.layout == layout.reads]
            built = layout.queues(server, settings, own, self.stored)
            self._owned_keys.extend(filter(None, [layout.owned_keys(built)] if built else []))
            queues += [queue for queue in built if settings.wants(queue.name)]
        plain = [self.plain[key] for key in self.unowned(list(self.plain))]
        for layout in LAYOUTS.values():
            if layout not in FRAMEWORKS:
                queues += map(self._guarded, layout.queues(server, settings, plain, self.stored))
        return queues

    def _guarded(self, queue: Queue) -> Queue:
        if self._owned_keys and any(map(self.owned, queue.keys)):
            return replace(queue, refusals=_OWNED)
        return queue

    def _ruling(self, queue: Queue, pattern: bytes) -> Ruling:
        if queue.configured:
            return _CONFIGURED
        if not hand_made(queue):
            return _FRAMEWORK
        home, rulings = queue.bins[queue.home][0], self.rulings
        if decided := rulings.decided(home.key):
            return decided
        if judgement := hints.bookkeeping(home.key, home.kind):
            return Ruling.against(judgement)
        own = rulings.own.get(home.key)
        if own and own.use is KeyUse.QUEUE:
            return own
        if any(key != home.key for key in queue.keys):
            return _COMPANION
        return own or rulings.of_pattern(pattern) or _UNSURE

    def _read_only(self, queue: Queue, family: QueueConfig | None) -> bool:
        if self._client.read_only or not self.settings.read_only_queues:
            return self._client.read_only
        names = [queue.name, *([family.name] if family else [])]
        if own := self.stored.get(queue.name):
            names += [key_text(key) for key in own.attached.values()]
        return matches(names, self.settings.read_only_queues)


def hand_made(queue: Queue) -> bool:
    return LAYOUTS[queue.layout].reads == shapes.PLAIN


def _main_key(queue: Queue) -> bytes:
    return queue.bins[queue.home][0].key
