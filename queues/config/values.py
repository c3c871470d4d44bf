"""The kinds of value that settings share, and validation errors in plain words."""

import difflib
import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

_UNIT_NAMES = {
    0.001: "ms msec millisecond milliseconds",
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3600: "h hr hrs hour hours",
    86400: "d day days",
    604800: "w wk week weeks",
}
UNITS = {name: seconds for seconds, names in _UNIT_NAMES.items() for name in names.split()}
_AMOUNT = re.compile(r"(\d{1,9}(?:\.\d+)?) *([a-z]+) *")


def parse_duration(text: object) -> float:
    """Seconds, from one amount or several, as in "30 min" or "1h30m"."""
    lowered = str(text).strip().lower()
    amounts = _AMOUNT.findall(lowered) if re.fullmatch(f"(?:{_AMOUNT.pattern})+", lowered) else []
    if not amounts or any(unit not in UNITS for _, unit in amounts):
        raise ValueError(f'{text!r} is not a duration; write it as "30s", "5m", "2h" or "7d"')
    return sum(float(number) * UNITS[unit] for number, unit in amounts)


def matches(names: Iterable[str], patterns: Sequence[str]) -> bool:
    """A name that looks like a glob, such as jobs[1], also matches itself."""
    return any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)


def expand(text: object) -> object:
    """Fills each ${NAME} from the environment."""

    def variable(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise ValueError(f"the environment variable {found[1]} is not set")
        return os.environ[found[1]]

    return re.sub(r"\$\{(\w+)\}", variable, text) if isinstance(text, str) else text


def expand_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("the home folder that ~ stands for is unknown; write the full path") from None


def not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("should not be blank")
    return text


def refuse_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Name = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[^\x00]*$")]
Duration = Annotated[float, BeforeValidator(parse_duration)]
Expanded = Annotated[str, BeforeValidator(expand)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Strict(BaseModel):
    """Input from a user: an unknown key is an error that suggests the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _know_every_key(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                near = difflib.get_close_matches(key[:80].lower(), known, n=1)
                hint = f"did you mean {near[0]!r}?" if near else f"the known keys are {', '.join(known)}"
                raise ValueError(f"unknown key {key[:80]!r}; {hint}")
        return given


def explain(error: ValidationError) -> str:
    """Names each wrong key and its fix. Values are left out, since one may be a secret."""
    lines = []
    for detail in error.errors()[:5]:
        path = "".join(f" #{part + 1}" if isinstance(part, int) else f", {part}" for part in detail["loc"])
        text = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if detail["type"] == "missing":
            text = "is required; add it"
        elif detail["type"] == "string_too_short":
            text = "should not be empty"
        elif detail["type"] == "list_type":
            text = "should be a list: [...] for values, or [[double brackets]] for a section"
        lines.append(f"{path[2:]}: {text}" if path else text)
    return "\n".join(lines)
