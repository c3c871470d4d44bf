"""Errors whose text is written for the operator. Any other exception is a bug."""

from humanize import naturalsize

from queues.model.keys import key_text
from queues.model.queue import Kind, Queue


class Problem(Exception):
    status = 400


class Invalid(Problem):
    """The input is wrong."""


class Unauthenticated(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class TooManyTries(Problem):
    status = 429


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    """The input is well formed, but cannot be done as things stand."""

    status = 409


class EndUnknown(Conflict):
    """The action depends on which end workers take from, and nobody has said."""

    def __init__(self, queue: Queue) -> None:
        choices = '"left" or "right"' if queue.bins[queue.home][0].kind is Kind.LIST else '"min" or "max"'
        text = (
            f"qdeck does not know which end of {queue.name!r} workers take from. "
            f"Give pop = {choices}, in the config or with this action (--pop in a command)."
        )
        if queue.needs_confirmation:
            text += " Its key has never been seen, so a write also takes confirm_target (--confirm-target)."
        super().__init__(text)
        self.queue = queue


class DeadOrderUnknown(Conflict):
    """The action depends on which dead letters are the oldest, and nothing has shown it."""

    def __init__(self, queue: Queue) -> None:
        super().__init__(
            f"qdeck does not know which end of the dead letters of {queue.name!r} is the oldest. "
            'Give dead_oldest = "left" (workers RPUSH them) or "right" (LPUSH), '
            "in the config or with this action (--dead-oldest in a command)."
        )
        self.queue = queue


class GroupUnknown(Conflict):
    """The action is for one consumer group, and several have pending entries."""

    def __init__(self, groups: list[str]) -> None:
        names = ", ".join(groups[:10])
        super().__init__(f"Entries are pending in several groups. Say which with `group`: {names}.")
        self.groups = groups


class TargetUnseen(Conflict):
    """The action would write to a key that has never been seen, and that nobody may read."""

    def __init__(self, key: bytes) -> None:
        super().__init__(
            f"qdeck has never seen the key {key_text(key)}, so perhaps no worker reads it. "
            "To write to it all the same, give confirm_target with this action, or name it in the config."
        )


class CopyTooLarge(Conflict):
    def __init__(self, size: int, room: int) -> None:
        self.reason = (
            f"A copy of these messages would take about {naturalsize(size)}, "
            f"and Redis has {naturalsize(room)} to spare below its memory limit."
        )
        super().__init__(
            f"{self.reason} Requeue fewer at a time, or give --no-undo (`undo: false` in the API)."
        )


class KeyUsed(Conflict):
    def __init__(self, operation_id: str) -> None:
        super().__init__("That key has been used for a different operation. Use a new key.")
        self.operation_id = operation_id


class Busy(Conflict):
    """It can be done in a moment."""


class Refused(Conflict):
    """Redis answered with an error."""


class Denied(Refused):
    """The Redis user lacks a permission, or the server a command."""


class WrongType(Refused):
    """A key holds another type than its queue needs."""


class Unreachable(Problem):
    """Redis did not answer. A write may or may not have run."""

    status = 503


class StoreFailed(Problem):
    """qdeck's own database is full, locked or out of reach."""

    status = 503
