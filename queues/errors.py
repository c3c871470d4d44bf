"""Errors whose text is written for the operator. Any other exception is a bug."""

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
        super().__init__(
            f"qdeck does not know which end of {queue.name!r} workers take from. "
            f"Give pop = {choices}, in the config or with this action."
        )
        self.queue = queue


class Refused(Conflict):
    """Redis answered with an error."""


class Denied(Refused):
    """The Redis user lacks a permission."""


class WrongType(Refused):
    """A key holds another type than its queue needs."""


class Unreachable(Problem):
    """Redis did not answer. A write may or may not have run."""

    status = 503


class StoreFailed(Problem):
    """qdeck's own database is full, locked or out of reach."""

    status = 503
