"""What a message is known by, in any state and if it comes back dead."""

from typing import Self

from queues.model.keys import digest


class MessageIdentity(str):
    """A digest of a message's id or, if it has none, of its bytes. It is stored as its text.

    Messages with equal bytes and no id share one identity, so count identities; a set would merge them.
    """

    __slots__ = ()

    @classmethod
    def of_id(cls, id: bytes) -> Self:
        return cls(f"i{digest(id)}")

    @classmethod
    def of_body(cls, body: bytes) -> Self:
        return cls.of_body_digest(digest(body))

    @classmethod
    def of_body_digest(cls, body_digest: str) -> Self:
        return cls(f"b{body_digest}")

    @property
    def is_id(self) -> bool:
        return self[0] == "i"

    @property
    def digest(self) -> str:
        return self[1:]
