"""Who somebody is and what they may do: the admin token, users, and API tokens."""

import hmac
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from queues.auth.credentials import NAME, password_hash, text_hash, valid_name, verify
from queues.auth.sign_ins import ADMIN_TOKEN, Identity, Origin, Pass, SignIns
from queues.config.access import role_for
from queues.config.schema import Settings
from queues.errors import Conflict, Forbidden, Invalid, NotFound, StoreFailed, TooManyTries, Unauthenticated
from queues.model.role import Role
from queues.store import Store
from queues.store.changes import AuditEntry, Subject
from queues.store.people import ApiToken, Override, User
from queues.store.sign_ins import SignIn

WINDOW = 300
TRIES_BY_ADDRESS, TRIES_BY_NAME, TRIES_BY_BEARER = 10, 30, 30


@dataclass(frozen=True)
class Person:
    name: str
    """As the activity names them."""
    role: Role


class People:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store, self.records = settings, store, store.people
        self.sign_ins = SignIns(store)
        self._last_known: dict[str, Person] = {}
        self._shut_out: set[str] = set()

    @cached_property
    def admin_token(self) -> str:
        return self._settings.token or self._store.secrets.get("token")

    @cached_property
    def cookie_secret(self) -> str:
        return self._store.secrets.get("cookie")

    def identify(self, name: str, secret: str, address: str) -> Identity:
        """With no name, the secret is the admin token."""
        name, guess = name.strip().lower(), secrets.token_hex(8)
        buckets = {f"address {address}": TRIES_BY_ADDRESS} | (
            {f"name {text_hash(name)}": TRIES_BY_NAME} if name else {}
        )
        # A try is noted before it is judged, so that tries made at once cannot slip past the limit.
        with suppress(StoreFailed):
            self._check_tries(buckets, 0)
            for bucket in buckets:
                self.records.note_guess(bucket, guess, WINDOW)
            self._check_tries(buckets, 1)
        if name:
            user = self._user(name)
            if not verify(user.password_hash if user else None, secret) or not user:
                raise Unauthenticated("That name or password is wrong.")
        elif not self._is_admin_token(secret):
            raise Unauthenticated("That token is wrong.")
        with suppress(StoreFailed):
            self.records.forget_guess(guess)
        return Identity(user.name, user.nonce) if name and user else Identity(ADMIN_TOKEN, self._admin_nonce)

    def identify_from_provider(self, name: str, groups: list[str]) -> Identity:
        name = valid_name(name)
        try:
            role = self._outside_role(name, groups)
        except Forbidden:
            # Their other browsers would keep the role that they have lost.
            if (known := self._user(name)) and not known.password_hash:
                self.records.remove_user(name)
            raise
        with self._store.database.together():
            self.records.add(User(name, role, None, secrets.token_hex(8), self._store.clock.now()))
            # This write comes first, so that an admin's change to the same user is wholly before or after.
            self.records.update_user(name, role=role)
            user = self._user(name)
            if not user or user.password_hash:
                raise Forbidden(f"{name} signs in here with a password.")
            if override := self.records.overrides(name).get(name):
                if override.role is None:
                    raise _removed(name)
                self.records.update_user(name, role=override.role)
        return Identity(name, user.nonce)

    def from_proxy(self, name: str) -> Person:
        """While the store is down, only those whom this worker has seen to be removed are refused."""
        person = Person(valid_name(name), self._outside_role(name, []))
        with suppress(StoreFailed):
            override = self.records.overrides(person.name).get(person.name)
            if override and override.role is None:
                self._shut_out.add(person.name)
            else:
                self._shut_out.discard(person.name)
        if person.name in self._shut_out:
            raise _removed(person.name)
        return person

    def with_pass(self, pass_: Pass, origin: Origin) -> Person | None:
        def look_up() -> Person | None:
            if not (found := self.sign_ins.find(pass_, origin)):
                return None
            if found.name == ADMIN_TOKEN:
                return Person(ADMIN_TOKEN, Role.ADMIN) if found.nonce == self._admin_nonce else None
            user = self._user(found.name)
            return Person(user.name, Role(user.role)) if user and user.nonce == found.nonce else None

        return self._remembered(pass_.id, look_up) if pass_.until > self._store.clock.now() else None

    def sign_out(self, pass_: Pass, origin: Origin) -> None:
        self._last_known.pop(pass_.id, None)
        self.sign_ins.end(pass_, origin)

    def with_token(self, token: str) -> Person | None:
        """With no limit on tries, so only for a token that `with_bearer` has let in."""
        if self._is_admin_token(token):
            return Person(f"{ADMIN_TOKEN} (API)", Role.ADMIN)
        hash = text_hash(token.strip())

        def look_up() -> Person | None:
            return next(
                (Person(f"{each.name} (API)", Role(each.role)) for each in self.records.tokens(hash)), None
            )

        return self._remembered(hash, look_up)

    def with_bearer(self, token: str, address: str) -> Person:
        bucket, person = f"bearer {address}", self.with_token(token)
        # A named token is too long to guess, so the wrong tries of others need not stop it.
        if not person or self._is_admin_token(token):
            with suppress(StoreFailed):
                self._check_tries({bucket: TRIES_BY_BEARER}, 0)
        if person:
            return person
        # A script with one stale token counts once, and locks nobody out.
        self.records.note_guess(bucket, text_hash(token.strip()), WINDOW)
        raise Unauthenticated("The token is wrong.")

    def user(self, name: str) -> User:
        if user := self._user(valid_name(name)):
            return user
        raise _not_found("user", name)

    def add_user(self, name: str, role: Role, password: str, actor: str) -> None:
        user = User(
            valid_name(name), role, password_hash(password), secrets.token_hex(8), self._store.clock.now()
        )
        with self._recorded(actor, Subject.USER, f"Add the user {user.name} as {role}"):
            if not self.records.add(user):
                raise Conflict(f"There is a user named {name} already.")
            self.records.remove_override(user.name)

    def change_user(self, name: str, role: Role | None, password: str | None, actor: str) -> None:
        """A new password ends the user's sign-ins. A new role holds against the provider's."""
        if not role and password is None:
            raise Invalid("Give a new role, a new password, or both.")
        user, values, parts = self.user(name), {}, []
        if role:
            values["role"] = str(role)
            parts.append(f"the role {role} (was {user.role})")
        if password is not None:
            values |= {"password_hash": password_hash(password), "nonce": secrets.token_hex(8)}
            parts.append("a new password")
        with self._recorded(actor, Subject.USER, f"Give {user.name} {' and '.join(parts)}"):
            if not self.records.update_user(user.name, **values):
                raise _not_found("user", name)
            if password is not None:
                self.records.remove_override(user.name)
            elif not user.password_hash:
                self.records.set_override(Override(user.name, role, actor, self._store.clock.now()))

    def remove_user(self, name: str, actor: str) -> None:
        """The name is shut out of the provider and the proxy too, until `follow_provider` or `add_user`."""
        user = self.user(name)
        with self._recorded(actor, Subject.USER, f"Remove the user {user.name}"):
            self.records.remove_user(user.name)
            self.records.set_override(Override(user.name, None, actor, self._store.clock.now()))

    def follow_provider(self, name: str, actor: str) -> None:
        """Ends their sign-ins too, since only the next one tells which role the provider gives."""
        name = valid_name(name)
        with self._recorded(actor, Subject.USER, f"Let single sign-on decide the role of {name}"):
            self.records.remove_user(name)
            if not self.records.remove_override(name):
                raise NotFound(f"{name} is not a single sign-on user who was removed or given a role.")

    def open_sign_ins(self, name: str) -> list[SignIn]:
        if name == ADMIN_TOKEN:
            return self._store.sign_ins.open(name, self._admin_nonce)
        user = self.user(name)
        return self._store.sign_ins.open(user.name, user.nonce)

    def end_sign_ins(self, name: str, id: str | None, actor: str) -> None:
        """One, or with no id all."""
        name = name if name == ADMIN_TOKEN else self.user(name).name
        with self._recorded(actor, Subject.USER, f"End {'a' if id else 'every'} sign-in of {name}"):
            if not self._store.sign_ins.end(name, id) and id:
                raise NotFound("That sign-in has ended already.")

    def add_token(self, name: str, role: Role, actor: str) -> str:
        """The token itself, which is kept nowhere."""
        name, token = valid_name(name), f"qd_{secrets.token_urlsafe(30)}"
        with self._recorded(actor, Subject.TOKEN, f"Add the token {name} as {role}"):
            if not self.records.add(ApiToken(name, role, text_hash(token), actor, self._store.clock.now())):
                raise Conflict(f"There is a token named {name} already.")
        return token

    def revoke_token(self, name: str, actor: str) -> None:
        name = valid_name(name)
        with self._recorded(actor, Subject.TOKEN, f"Revoke the token {name}"):
            if not self.records.remove_token(name):
                raise _not_found("token", name)

    @contextmanager
    def _recorded(self, actor: str, subject: Subject, summary: str) -> Iterator[None]:
        with self._store.database.together():
            yield
            self._store.changes.add(AuditEntry(actor, subject, summary))

    @cached_property
    def _admin_nonce(self) -> str:
        """It depends on the token, so a new token ends the sign-ins made with the old."""
        return hmac.new(self.cookie_secret.encode(), self.admin_token.encode(), "sha256").hexdigest()

    def _is_admin_token(self, given: str) -> bool:
        return hmac.compare_digest(text_hash(given.strip()), text_hash(self.admin_token))

    def _user(self, name: str) -> User | None:
        return next(iter(self.records.users(name)), None) if NAME.fullmatch(name) else None

    def _outside_role(self, name: str, groups: list[str]) -> Role:
        if (role := role_for(self._settings.roles, name, groups)) is None:
            raise Forbidden(
                f"{name} has no role in qdeck. An admin can give one under [roles] in the config."
            )
        return role

    def _check_tries(self, buckets: dict[str, int], own: int) -> None:
        if any(self.records.guesses(bucket, WINDOW) - own >= most for bucket, most in buckets.items()):
            raise TooManyTries("Too many wrong tries. Wait five minutes.")

    def _remembered(self, key: str, look_up: Callable[[], Person | None]) -> Person | None:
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


def _removed(name: str) -> Forbidden:
    return Forbidden(f"{name} has been removed from qdeck. An admin can let them in again.")


def _not_found(what: str, name: str) -> NotFound:
    return NotFound(f"There is no {what} named {name}.")
