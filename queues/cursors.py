"""Refs and cursors as they leave qdeck: encrypted, so that they give no masked value away.

Inside they hold digests of whole bodies, and parts of sorted-set members. With those a viewer could
guess a secret, or craft a cursor that asks Redis about it.
"""

import base64
import hashlib
from typing import TypeVar

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from queues import codec
from queues.errors import Invalid
from queues.model.message import Ref

T = TypeVar("T")


class Cipher:
    """The same value always gives the same text, so a refresh leaves an unchanged row alone."""

    def __init__(self, secret: str) -> None:
        self._aes = AESSIV(hashlib.sha256(f"seal {secret}".encode()).digest())

    def encrypt(self, text: str) -> str:
        return base64.urlsafe_b64encode(self._aes.encrypt(text.encode(), None)).decode().rstrip("=")

    def decrypt(self, token: str, what: str) -> str:
        try:
            return self._aes.decrypt(base64.urlsafe_b64decode(token + "=="), None).decode()
        except (ValueError, InvalidTag):
            raise Invalid(f"The {what} is not one that qdeck gave out.") from None

    def token(self, value: object) -> str:
        return self.encrypt(codec.dump(value))

    def value(self, kind: type[T], token: str, what: str) -> T:
        try:
            return codec.load(kind, self.decrypt(token, what))
        except ValueError:
            raise Invalid(f"That is not a {what}.") from None

    def ref_token(self, ref: Ref) -> str:
        return self.encrypt(codec.ref_token(ref))

    def ref(self, token: str) -> Ref:
        return codec.parse_ref(self.decrypt(token, "ref"))

    def name(self, ref: Ref) -> str:
        """The same for equal messages wherever they stand, for an element's id or a file's name."""
        return self._aes.encrypt(ref.digest.encode(), None)[:8].hex()
