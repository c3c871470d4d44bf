"""Loading the Lua scripts."""

import hashlib
import re
from functools import cache
from importlib.resources import files


@cache
def script_source(name: str) -> tuple[bytes, str]:
    """A script with its `--include` lines filled in, and its SHA-1."""

    def read(name: bytes) -> bytes:
        source = files("queues.broker").joinpath("lua", f"{name.decode()}.lua").read_bytes()
        return re.sub(rb"(?m)^--include (\w+)$", lambda found: read(found[1]), source)

    source = read(name.encode())
    return source, hashlib.sha1(source, usedforsecurity=False).hexdigest()
