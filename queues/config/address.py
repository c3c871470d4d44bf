"""Redis URLs: checked so that a mistake is named, and shown so that a password is not."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from redis.connection import parse_url

OPTIONS = {
    "db",
    "username",
    "password",
    "socket_timeout",
    "socket_connect_timeout",
    "ssl_ca_certs",
    "ssl_certfile",
    "ssl_keyfile",
    "ssl_password",
    "ssl_cert_reqs",
    "ssl_check_hostname",
}
# An application's URL may carry these. They would change reply shapes or resend writes.
IGNORED = {
    "protocol",
    "decode_responses",
    "retry_on_timeout",
    "retry_on_error",
    "health_check_interval",
    "max_connections",
    "socket_keepalive",
    "client_name",
    "family",
}
ENCODE = (
    "the URL cannot be read. If its password has any of / # ? [ ], percent-encode them: %2F %23 %3F %5B %5D"
)


@dataclass(frozen=True)
class Address:
    shown: str
    """Host, port and database, with no credentials."""
    options: dict[str, Any] = field(repr=False)
    written_host: str = ""
    """With its capitals, which count in the name of a Sentinel's primary."""


def parse_address(url: str) -> Address:
    """Raises ValueError with a text that holds no part of the URL."""
    scheme, colon, rest = url.strip().partition(":")
    url = scheme.lower() + colon + rest
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise ValueError("the URL must start with redis://, rediss:// or unix://")
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise ValueError(ENCODE) from None
    over_socket = parts.scheme == "unix"
    # An @ anywhere else shows that a password has cut the address short.
    names = "".join(option.partition("=")[0] for option in parts.query.split("&"))
    if "@" in names or ("@" in parts.path and not over_socket) or "#" in url:
        raise ValueError(ENCODE)
    if not over_socket and parts.path.strip("/") and not parts.path.strip("/").isdecimal():
        raise ValueError("the URL's path must be a database number, as in redis://host:6379/0")
    options = {name: value for name, value in parse_url(url).items() if name not in IGNORED}
    if options.keys() - OPTIONS - {"host", "port", "path", "connection_class"}:
        raise ValueError(f"the URL has an unknown option; the known ones are {', '.join(sorted(OPTIONS))}")
    if parts.scheme != "rediss" and any(name.startswith("ssl_") for name in options):
        raise ValueError("the URL has ssl_ options, so it must start with rediss://")
    if "ssl_cert_reqs" in options:
        options["ssl_cert_reqs"] = _certificate_check(options["ssl_cert_reqs"])
    if not options.get("path" if over_socket else "host"):
        raise ValueError("the URL names no host or socket; write it as redis://host:6379/0")
    place = options["path"] if over_socket else f"{options['host']}:{options.get('port', 6379)}"
    written_host = unquote(parts.netloc.rpartition("@")[2].partition(":")[0])
    return Address(f"{place}/{options.get('db', 0)}", options, written_host)


def _certificate_check(text: str) -> str:
    """In redis-py's spelling, from that or Celery's."""
    name = text.lower().removeprefix("ssl.").removeprefix("cert_")
    if name not in ("none", "optional", "required"):
        raise ValueError("the URL's ssl_cert_reqs must be none, optional or required")
    return name
