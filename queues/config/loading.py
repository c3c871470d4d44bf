"""A flag beats a variable, which beats the file."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from queues.config.schema import Settings
from queues.config.values import explain
from queues.errors import Invalid

VARIABLES = {
    "redis": "REDIS_URL",
    "host": "QDECK_HOST",
    "port": "PORT",
    "workers": "WEB_CONCURRENCY",
    "data": "QDECK_DATA",
    "token": "QDECK_TOKEN",
    "read_only": "QDECK_READ_ONLY",
}
MAX_FILE_BYTES = 5_000_000


def load_settings(config: Path | None = None, **flags: object) -> Settings:
    path = config or Path(os.environ.get("QDECK_CONFIG") or "qdeck.toml")
    named = config or os.environ.get("QDECK_CONFIG")
    values = _read(path) if named or path.exists() else {}
    sources: dict[object, str] = {}
    for key, variable in VARIABLES.items():
        if os.environ.get(variable):
            values[key], sources[key] = os.environ[variable], variable
    for key, value in flags.items():
        if value is not None:
            values[key], sources[key] = value, f"--{key}"
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        where = error.errors()[0]["loc"]
        raise Invalid(f"{sources.get(where and where[0], path)}: {explain(error)}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Invalid(f"{path}: the file is larger than the limit of 5 MB")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise Invalid(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Invalid(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Invalid(f'{path}: is not valid TOML: {error}. A line reads like: pop = "right"') from None
