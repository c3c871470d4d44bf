"""TOML for an operator to copy into qdeck.toml."""

import json
from collections.abc import Mapping, Sequence


def setting(name: str, patterns: Sequence[str]) -> str:
    return f"{name} = [{', '.join(map(_string, patterns))}]"


def queue_section(values: Mapping[str, str | bool]) -> str:
    lines = [f"{name} = {_string(value)}" for name, value in values.items()]
    return "\n".join(["[[queue]]", *lines])


def _string(value: str | bool) -> str:
    """TOML reads JSON's strings and booleans, but for a bare DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
