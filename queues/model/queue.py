"""A queue, and the Redis keys that hold its messages."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from queues.model.keys import JAVA, digest, escaped, key_bytes, key_text


def name_tag(key: bytes) -> str:
    """The ending of a masked name. It is long enough that no two of a server's keys share it."""
    return f"#{digest(key)[:10]}"


class State(StrEnum):
    WAITING = "waiting"
    DELAYED = "delayed"
    ACTIVE = "active"
    DEAD = "dead"
    DONE = "done"
    PARKED = "parked"
    """Taken out of line by an operator, and kept in a list of qdeck's own."""


class Kind(StrEnum):
    """A Redis type, spelled as TYPE answers."""

    LIST = "list"
    ZSET = "zset"
    STREAM = "stream"
    VIEW = "view"
    """No type: messages that a layout gathers from wherever they are. See `Bin.keyed`."""


class End(StrEnum):
    """An end of a bin. The left end of a sorted set has the lowest score."""

    LEFT = "left"
    RIGHT = "right"


class Scores(StrEnum):
    """What the scores of a sorted set mean."""

    PRIORITY = "priority"
    SECONDS = "seconds"
    MILLISECONDS = "milliseconds"
    OTHER = "other"
    """They give the order, but are not the message's time."""


class KeyUse(StrEnum):
    """What a key is taken to be."""

    QUEUE = "queue"
    UNSURE = "unsure"
    OTHER = "other"


class Behaviour(StrEnum):
    """What a discovered key was seen to do while it was sampled."""

    QUEUE = "queue"
    """It was fed and drained."""
    CAPPED = "capped"
    """A list took new elements, and was trimmed to one length."""
    RESCORED = "rescored"
    """A sorted set's members stayed, and got new scores."""


class Source(StrEnum):
    """Where a fact about a queue comes from."""

    CONFIG = "config"
    OPERATOR = "operator"
    OBSERVED = "observed"
    FAMILY = "family"
    """It was observed on other members of the queue's family."""


class Pausing(StrEnum):
    """What a framework's pause covers."""

    QUEUE = "queue"
    ALL = "all"


@dataclass(frozen=True)
class Bin:
    """One Redis key that holds messages of one state."""

    key: bytes
    kind: Kind
    head: End | None
    """Where the next or oldest message stands. None until somebody has said."""
    scores: Scores | None = None
    shared: bool = False
    """It holds more than this state of this queue, so its length is not the count."""
    pending: bool = False
    """Of a stream: the entries that groups have not acknowledged."""
    group: bytes | None = None
    """Of those, only one group's."""
    head_assumed: bool = False
    """Of a dead list: nothing has shown its order, so `head` is that of its queue."""
    blocked: bool = False
    """Its messages wait for other jobs, so they are no part of the backlog."""
    may_rotate: bool = False
    """An operation may rotate it, and whoever reads it must then wait."""
    keyed: bool = False
    """Of a view: each message is a key of its own that starts with `key`. Only such a view allows actions."""
    database: int | None = None
    """Where those keys are, if that is another database of the server."""
    routes: tuple[bytes, ...] = ()
    """The names by which the layout tells which of those keys are this queue's."""


@dataclass(frozen=True)
class Doubt:
    """Why a key's messages may be in another state than they are counted in, which keeps it unsure."""

    reason: str
    until_worked: bool = False
    """It ends once the key is seen to be fed and drained."""


@dataclass(frozen=True)
class Queue:
    server: str
    layout: str
    name: str
    bins: dict[State, tuple[Bin, ...]]
    configured: bool = False
    seen: bool = True
    """False while the main key has never been seen, so that even its type is a guess."""
    confirmed: bool = False
    """An operator has allowed writes to the main key all the same."""
    dead_order_fixed: bool = False
    """The config gives the order of its dead list, or a new dead letter has shown it."""
    end_fixed: bool = True
    """The consuming end is not an operator's to choose."""
    time_field: str | None = None
    error_field: str | None = None
    id_field: str | None = None
    body_key: str | None = None
    """If its elements are ids: the key of each one's body, with {id} in it."""
    prefix: bytes = b""
    stem: bytes = b""
    """A framework's name for the queue, as it stands in its keys after the prefix."""
    elsewhere: tuple[State, ...] = ()
    """States that the framework has, but does not keep in Redis."""
    refusals: dict[str, str] = field(default_factory=dict)
    """Why something cannot be done, by "*", "STATE", "ACTION", "STATE:ACTION" or "front"."""
    read_only: bool = False
    use: KeyUse = KeyUse.QUEUE
    evidence: str = ""
    """Why it is taken for that, in a sentence."""
    doubt: Doubt | None = None
    acts_as_queue: bool = False
    """It is unsure only because of that doubt, and so gets a queue's alerts."""
    family: str | None = None
    """The pattern of its family, such as jobs:tenant:*."""
    pop_source: Source | None = None
    """Of a hand-made queue whose consuming end is known."""
    contradiction: str | None = None
    """A sentence, if an end was seen to be another than the config or an operator says."""
    pausing: Pausing | None = None
    """None if its workers could not honour a pause."""
    dead_attached: bool = False
    """An operator has given it a dead key, which may be old."""
    connections: tuple[str, ...] = ()
    """The application's names for this database, where its failures may also come from others."""
    database: int | None = None
    """Where its keys are, if that is another database of its server."""
    keeps_events_on: bool = False
    """An operator has asked that its workers send an event for each job."""
    types_with_callbacks: frozenset[str] = frozenset()
    """Digests of the names of job types that have been seen with a callback. A failure shows none."""

    def refusal(self, state: str, action: str) -> str | None:
        if self.read_only:
            return "it is marked so in the config"
        given = next(filter(None, map(self.refusals.get, ("*", f"{state}:{action}", state, action))), None)
        return given or (self._not_parkable(state) if action == "park" else None)

    def _not_parkable(self, state: str) -> str | None:
        kinds = {bin.kind for bin in self.bins.get(State.WAITING, ())}
        if state != State.WAITING or not kinds:
            return "only waiting messages can be parked"
        if Kind.STREAM in kinds:
            return "a stream's entries would return with new ids, and to every group"
        return "they would lose their scores" if Kind.ZSET in kinds else None

    @property
    def keys(self) -> list[bytes]:
        return [bin.key for bins in self.bins.values() for bin in bins]

    @property
    def dead_list(self) -> Bin | None:
        """Its dead letters, if they are one hand-made list."""
        return next((bin for bin in self.bins.get(State.DEAD, ()) if bin.may_rotate), None)

    @property
    def needs_confirmation(self) -> bool:
        """Whether its main key is only a guess from the name of another."""
        return not (self.seen or self.configured or self.confirmed)

    @cached_property
    def pop(self) -> str | None:
        """The consuming end, as the config spells it."""
        home = self.bins[self.home][0]
        if home.head is None or home.kind not in (Kind.LIST, Kind.ZSET):
            return None
        if home.kind is Kind.LIST:
            return home.head.value
        return "min" if home.head is End.LEFT else "max"

    @property
    def real_name(self) -> str:
        """Its name before a secret in it was masked. It is for comparing, and is never shown."""
        if "#" not in self.name or not self.keys:
            return self.name
        key = self.bins[self.home][0].key
        return key_text(key) if self.name.endswith(name_tag(key)) else self.name

    @cached_property
    def id(self) -> str:
        """It does not depend on the mask, so history and undos outlast a change of that."""
        name = self.real_name
        # A key that Java serialized keeps the id that it had before it was read as text.
        if name.startswith(JAVA) and not self.configured:
            name = escaped(key_bytes(name))
        return digest("\0".join((self.server, self.layout, name)).encode())

    @cached_property
    def requeues(self) -> bool:
        """Whether its dead letters can be requeued."""
        return not self.refusal(State.DEAD, "requeue")

    @cached_property
    def home(self) -> State:
        """The state that workers take from, and so where a requeue goes."""
        return State.WAITING if State.WAITING in self.bins else next(iter(self.bins))


@dataclass(frozen=True)
class DiscoveredKey:
    """What discovery learnt about one key. It is remembered, since Redis deletes empty keys."""

    layout: str
    key: bytes
    shape: str


@dataclass(frozen=True)
class QueueSettings:
    """What is known of a queue beyond the config."""

    pop: str | None = None
    """The consuming end, as an operator named it."""
    pop_observed: str | None = None
    """The same, from where messages were seen to leave."""
    push_observed: str | None = None
    """The end of a list where messages were seen to arrive."""
    behaviour: str | None = None
    """A Behaviour."""
    dead_oldest: str | None = None
    """The end of the dead list where the oldest stands, as an operator named it."""
    dead_oldest_observed: str | None = None
    """The same, from where a new dead letter was seen to land."""
    dead_oldest_by_times: str | None = None
    """The same, from the times in its messages."""
    confirmed_key: str | None = None
    """Its main key, once an operator has allowed writes to it although it has never been seen."""
    doubt: str | None = None
    """Why it is watched again, after it had been taken for another kind of key."""
    body_key: str | None = None
    dead_key: str | None = None
    """This and the next two are keys that an operator has attached."""
    active_key: str | None = None
    delayed_key: str | None = None
    events: str | None = None
    """It is "on" once an operator has asked that the workers of the queue's application send events."""

    @property
    def attached(self) -> dict[State, bytes]:
        keys = {State.DEAD: self.dead_key, State.ACTIVE: self.active_key, State.DELAYED: self.delayed_key}
        return {state: key_bytes(key) for state, key in keys.items() if key}
