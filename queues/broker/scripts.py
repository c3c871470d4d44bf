"""Loading the Lua scripts."""

import hashlib
import re
from functools import cache
from importlib.resources import files


@cache
def script_source(name: str) -> tuple[bytes, str]:
    """A script with its `--include` lines filled in from lua/shared/, and its SHA-1."""
    folder = files("queues.broker") / "lua"

    def expanded(source: bytes) -> bytes:
        return re.sub(rb"(?m)^--include (\w+)$", included, source)

    def included(found: re.Match[bytes]) -> bytes:
        return expanded((folder / "shared" / f"{found[1].decode()}.lua").read_bytes())

    source = expanded((folder / f"{name}.lua").read_bytes())
    return source, hashlib.sha1(source, usedforsecurity=False).hexdigest()
