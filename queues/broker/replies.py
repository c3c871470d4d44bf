"""Redis's raw replies as values, and its errors in the operator's words."""

import re
from collections.abc import Sequence
from typing import Any

import redis

from queues.errors import Denied, Problem, Refused, Unreachable, WrongType
from queues.model.change import Command
from queues.model.keys import key_text


def pairs(flat: Sequence[Any]) -> dict[bytes, Any]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


def info_fields(text: bytes) -> dict[str, str]:
    return dict(line.split(":", 1) for line in text.decode(errors="replace").splitlines() if ":" in line)


def with_problems(commands: Sequence[Command], replies: list[Any]) -> list[Any]:
    return [
        refusal(reply, command) if isinstance(reply, redis.ResponseError) else reply
        for command, reply in zip(commands, replies, strict=True)
    ]


def answer(command: Command, reply: Any) -> Any:
    (reply,) = with_problems([command], [reply])
    if isinstance(reply, Problem):
        raise reply
    return reply


def refusal(error: Exception, command: Command) -> Problem:
    code = getattr(error, "status_code", None)
    text = re.sub(
        r" script: \w+, on @user_script.*|^Error running script \(.*?\): (@user_script:\d+: )*",
        "",
        str(error),
    )
    text = text.replace("\0", "").rstrip(".")
    if code in ("BUSY", "MASTERDOWN"):
        return Unreachable(f"Redis cannot answer right now: {text}.")
    if "OOM" in (code, text[:3]) or "'maxmemory'" in text:
        return Refused(
            "Redis is at its memory limit and refused the write. Free memory by deleting with no undo."
        )
    if text.startswith("WRONGTYPE") and isinstance(command[1], bytes):
        return WrongType(f"The key {key_text(command[1])} holds another type of value than this queue needs.")
    if text.lower().startswith("unknown command"):
        return Denied(
            f"This Redis has no command {str(command[0]).upper()}: it has been renamed or turned off."
        )
    if code == "NOPERM":
        return Denied(f"The Redis user lacks a permission for {str(command[0]).upper()}: {text}.")
    return Refused(f"Redis refused: {text}.")
