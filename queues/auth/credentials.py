"""What a name, a password and a token may be, and how the secrets are hashed."""

import hashlib
import re

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from queues.errors import Invalid

SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 1000

NAME = re.compile(r"[\w.@+'-]{1,200}")
_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def valid_name(name: str) -> str:
    if not NAME.fullmatch(name := name.strip().lower()):
        raise Invalid("A name has 1 to 200 letters, digits, and any of . _ @ + ' -")
    return name


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def password_hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise Invalid(f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters.")
    return _hasher.hash(password)


def verify(hash: str | None, password: str) -> bool:
    """It takes as long for an unknown name, so that the time gives no name away."""
    if hash is None:
        _hasher.hash(password[:LONGEST_PASSWORD])
        return False
    try:
        return _hasher.verify(hash, password[:LONGEST_PASSWORD])
    except VerificationError:
        return False
