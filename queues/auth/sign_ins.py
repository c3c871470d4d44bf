"""Beginning, recognising and ending sign-ins. The store decides, so an end holds on every worker."""

import hashlib
import secrets
from dataclasses import dataclass

from queues.errors import StoreFailed
from queues.store import Store
from queues.store.sign_ins import SignIn

ADMIN_TOKEN = "admin token"
"""The name under which the admin token signs in. No user's name has a space."""
UNSTORED_SIGN_IN = 3600


@dataclass(frozen=True)
class Identity:
    """Who has just proved themselves."""

    name: str
    nonce: str


@dataclass(frozen=True)
class Origin:
    address: str
    browser: str = ""


@dataclass(frozen=True)
class Pass:
    """What a signed-in browser holds, in a signed cookie."""

    secret: str
    until: float
    unstored_nonce: str | None = None
    """The admin token's, if the store could not take the sign-in when it began."""

    @property
    def id(self) -> str:
        return hashlib.sha256(self.secret.encode()).hexdigest()


class SignIns:
    def __init__(self, store: Store) -> None:
        self._records, self._clock = store.sign_ins, store.clock

    def begin(self, identity: Identity, origin: Origin, seconds: float, held: Pass | None = None) -> Pass:
        """A browser has one sign-in, so that signing out leaves no earlier cookie of it alive."""
        pass_ = Pass(secrets.token_urlsafe(32), self._clock.now() + seconds)
        try:
            if held and (earlier := self.find(held, origin)):
                if Identity(earlier.name, earlier.nonce) == identity and not held.unstored_nonce:
                    self._records.extend(earlier.id, pass_.until)
                    return Pass(held.secret, pass_.until)
                self._records.end(earlier.name, earlier.id)
            self._records.add(self._record(pass_, identity, origin))
        except StoreFailed:
            # Somebody must be able to see the live counts while the store is down.
            if identity.name != ADMIN_TOKEN:
                raise
            return Pass(pass_.secret, self._clock.now() + UNSTORED_SIGN_IN, identity.nonce)
        return pass_

    def find(self, pass_: Pass, origin: Origin) -> SignIn | None:
        """None if it has ended. One that began while the store was down is stored at the first chance."""
        unstored = None
        if pass_.unstored_nonce:
            unstored = self._record(pass_, Identity(ADMIN_TOKEN, pass_.unstored_nonce), origin)
        try:
            found = self._records.get(pass_.id)
            if unstored and not found:
                self._records.add(found := unstored)
        except StoreFailed:
            if not unstored:
                raise
            found = unstored
        return found if found and not found.ended and found.until > self._clock.now() else None

    def end(self, pass_: Pass, origin: Origin) -> None:
        if found := self.find(pass_, origin):
            self._records.end(found.name, found.id)

    def _record(self, pass_: Pass, identity: Identity, origin: Origin) -> SignIn:
        address, browser = origin.address[:100], origin.browser[:300]
        return SignIn(
            pass_.id, identity.name, identity.nonce, address, browser, self._clock.now(), pass_.until
        )
