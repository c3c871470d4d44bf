"""Who may sign in from outside qdeck's own list of users."""

from fnmatch import fnmatchcase
from ipaddress import ip_address
from typing import Annotated

from pydantic import Field, IPvAnyNetwork

from queues.config.values import AnyCase, Expanded, Name, Strict
from queues.model.role import Role

Roles = dict[str, Annotated[Role, AnyCase]]


class OidcConfig(Strict):
    issuer: Expanded = Field(pattern=r"^(https://|http://(127\.0\.0\.1|localhost)[:/])")
    client_id: Expanded
    client_secret: Expanded = Field(repr=False)
    scope: str = "openid email profile"
    groups_claim: str = "groups"


class ProxyConfig(Strict):
    addresses: list[IPvAnyNetwork] = Field(min_length=1)
    user_header: Name | None = Field(None, pattern=r"^[A-Za-z][A-Za-z0-9-]*$")

    def trusts(self, address: str | None) -> bool:
        try:
            # A socket bound to `::` reports an IPv4 peer in this form.
            peer = ip_address((address or "").removeprefix("::ffff:"))
            return any(peer in network for network in self.addresses)
        except ValueError:
            return False


def role_for(roles: dict[str, Role], name: str, groups: list[str]) -> Role | None:
    """The highest role whose pattern matches the name, or `group:NAME` for one of the groups."""

    def matches(pattern: str) -> bool:
        if pattern.startswith("group:"):
            return pattern.removeprefix("group:") in groups
        return fnmatchcase(name.lower(), pattern.lower())

    return max(
        (role for pattern, role in roles.items() if matches(pattern)), key=list(Role).index, default=None
    )
