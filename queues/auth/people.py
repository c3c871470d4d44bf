"""Who somebody is and what they may do: the admin token, users, and API tokens."""

import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from queues.config.access import role_for
from queues.config.schema import Settings
from queues.errors import Conflict, Forbidden, Invalid, NotFound, StoreFailed, TooManyTries, Unauthenticated
from queues.model.role import Role
from queues.store import Store
from queues.store.people import Token, User

WINDOW = 300
TRIES_BY_ADDRESS, TRIES_BY_NAME, TRIES_BY_BEARER = 10, 30, 30
SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 1000

_NAME = re.compile(r"[\w.@+'-]{1,200}")
_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


@dataclass(frozen=True)
class Person:
    name: str
    """As the activity names them."""
    role: Role


@dataclass(frozen=True)
class Pass:
    """What a signed-in browser holds. A user of None stands for the admin token."""

    user: str | None
    nonce: str


class People:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store, self.records = settings, store, store.people
        self._last_known: dict[object, Person] = {}

    @cached_property
    def admin_token(self) -> str:
        return self._settings.token or self._store.secrets.get("token")

    @cached_property
    def cookie_secret(self) -> str:
        return self._store.secrets.get("cookie")

    def sign_in(self, name: str, secret: str, address: str) -> Pass:
        """With no name, the secret is the admin token."""
        name, guess = name.strip().lower(), secrets.token_hex(8)
        buckets = {f"address {address}": TRIES_BY_ADDRESS} | (
            {f"name {_hash(name)}": TRIES_BY_NAME} if name else {}
        )
        # A try is noted before it is judged, so that tries made at once cannot slip past the limit.
        with suppress(StoreFailed):
            self._check_tries(buckets, 0)
            for bucket in buckets:
                self.records.note_guess(bucket, guess, WINDOW)
            self._check_tries(buckets, 1)
        if name:
            user = self._user(name)
            if not _verify(user.password_hash if user else None, secret) or not user:
                raise Unauthenticated("That name or password is wrong.")
        elif not self._is_admin_token(secret):
            raise Unauthenticated("That token is wrong.")
        with suppress(StoreFailed):
            self.records.forget_guess(guess)
        return Pass(user.name, user.nonce) if name and user else Pass(None, self._admin_nonce)

    def sign_in_from_provider(self, name: str, groups: list[str]) -> Pass:
        name = _valid(name)
        try:
            role = self._outside_role(name, groups)
        except Forbidden:
            # Their other browsers would keep the role that they have lost.
            if (known := self._user(name)) and not known.password_hash:
                self.records.remove_user(name)
            raise
        self.records.add(User(name, role, None, secrets.token_hex(8), time.time()))
        user = self._user(name)
        if not user or user.password_hash:
            raise Forbidden(f"{name} signs in here with a password.")
        self.records.update_user(name, role=role)
        return Pass(name, user.nonce)

    def from_proxy(self, name: str) -> Person:
        return Person(_valid(name), self._outside_role(name, []))

    def with_pass(self, pass_: Pass) -> Person | None:
        if pass_.user is None:
            return Person("admin token", Role.ADMIN) if pass_.nonce == self._admin_nonce else None

        def look_up() -> Person | None:
            user = self._user(pass_.user or "")
            return Person(user.name, Role(user.role)) if user and user.nonce == pass_.nonce else None

        return self._remembered(pass_, look_up)

    def with_bearer(self, token: str, address: str) -> Person:
        bucket, hash = f"bearer {address}", _hash(token.strip())

        def check_tries() -> None:
            with suppress(StoreFailed):
                self._check_tries({bucket: TRIES_BY_BEARER}, 0)

        if self._is_admin_token(token):
            check_tries()
            return Person("admin token (API)", Role.ADMIN)

        def look_up() -> Person | None:
            return next(
                (Person(f"{each.name} (API)", Role(each.role)) for each in self.records.tokens(hash)), None
            )

        # A named token is too long to guess, so the wrong tries of others need not stop it.
        if person := self._remembered(hash, look_up):
            return person
        check_tries()
        # A script with one stale token counts once, and locks nobody out.
        self.records.note_guess(bucket, hash, WINDOW)
        raise Unauthenticated("The token is wrong.")

    def add_user(self, name: str, role: Role, password: str) -> None:
        if not self.records.add(
            User(_valid(name), role, _password_hash(password), secrets.token_hex(8), time.time())
        ):
            raise Conflict(f"There is a user named {name} already.")

    def change_user(self, name: str, role: Role | None = None, password: str | None = None) -> None:
        """A new password ends the user's sign-ins."""
        values: dict[str, str] = {"role": role} if role else {}
        if password is not None:
            values |= {"password_hash": _password_hash(password), "nonce": secrets.token_hex(8)}
        if not values:
            raise Invalid("Give a new role, a new password, or both.")
        _found(self.records.update_user(_valid(name), **values), "user", name)

    def remove_user(self, name: str) -> None:
        _found(self.records.remove_user(_valid(name)), "user", name)

    def add_token(self, name: str, role: Role, actor: str) -> str:
        """The token itself, which is kept nowhere."""
        token = f"qd_{secrets.token_urlsafe(30)}"
        if not self.records.add(Token(_valid(name), role, _hash(token), actor, time.time())):
            raise Conflict(f"There is a token named {name} already.")
        return token

    def revoke_token(self, name: str) -> None:
        _found(self.records.remove_token(_valid(name)), "token", name)

    @cached_property
    def _admin_nonce(self) -> str:
        """It depends on the token, so a new token ends the sign-ins made with the old."""
        return hmac.new(self.cookie_secret.encode(), self.admin_token.encode(), "sha256").hexdigest()

    def _is_admin_token(self, given: str) -> bool:
        return hmac.compare_digest(_hash(given.strip()), _hash(self.admin_token))

    def _user(self, name: str) -> User | None:
        return next(iter(self.records.users(name)), None) if _NAME.fullmatch(name) else None

    def _outside_role(self, name: str, groups: list[str]) -> Role:
        if (role := role_for(self._settings.roles, name, groups)) is None:
            raise Forbidden(
                f"{name} has no role in qdeck. An admin can give one under [roles] in the config."
            )
        return role

    def _check_tries(self, buckets: dict[str, int], own: int) -> None:
        if any(self.records.guesses(bucket, WINDOW) - own >= most for bucket, most in buckets.items()):
            raise TooManyTries("Too many wrong tries. Wait five minutes.")

    def _remembered(self, key: object, look_up: Callable[[], Person | None]) -> Person | None:
        """While the store is down, whoever this worker has let in can still see the live counts."""
        try:
            person = look_up()
        except StoreFailed:
            if key not in self._last_known:
                raise
            return self._last_known[key]
        if person:
            self._last_known[key] = person
        else:
            self._last_known.pop(key, None)
        return person


def _valid(name: str) -> str:
    if not _NAME.fullmatch(name := name.strip().lower()):
        raise Invalid("A name has 1 to 200 letters, digits, and any of . _ @ + ' -")
    return name


def _found(found: bool, what: str, name: str) -> None:
    if not found:
        raise NotFound(f"There is no {what} named {name}.")


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _password_hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise Invalid(f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters.")
    return _hasher.hash(password)


def _verify(hash: str | None, password: str) -> bool:
    """It takes as long for an unknown name, so that the time gives no name away."""
    if hash is None:
        _hasher.hash(password[:LONGEST_PASSWORD])
        return False
    try:
        return _hasher.verify(hash, password[:LONGEST_PASSWORD])
    except VerificationError:
        return False
