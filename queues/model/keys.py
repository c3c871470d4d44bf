"""Redis keys as text, and the digest that identifies some bytes."""

import hashlib
import re

OWN_PREFIX = b"qdeck:"
"""Starts every key that qdeck makes in a watched Redis."""


def digest(value: bytes) -> str:
    """The identity of some bytes. SHA-1, because it is the hash that Redis scripts have."""
    return hashlib.sha1(value, usedforsecurity=False).hexdigest()[:16]


def key_text(key: bytes) -> str:
    r"""A key as text, with \xNN for what cannot be shown. No two keys give the same text."""
    escaped = re.sub(rb"[\x00-\x1f\x7f]|\\(?=x[0-9a-f]{2})", lambda found: b"\\x%02x" % found[0][0], key)
    return escaped.decode(errors="backslashreplace")


def key_bytes(text: str) -> bytes:
    """The key that `key_text` gives this text for."""
    encoded = text.encode(errors="replace")
    return re.sub(rb"\\x([0-9a-f]{2})", lambda found: bytes.fromhex(found[1].decode()), encoded)
