"""Bins, entries and changes as the named fields that the scripts read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from queues.broker.preflight import examples
from queues.broker.readers.bins import length_command
from queues.model.change import Argument, Change, Command, Guard
from queues.model.message import Entry
from queues.model.queue import Bin, End, Kind
from queues.model.template import Template, WithId

Fields = dict[str, Any]
_REMOVING = {Kind.LIST: "LTRIM LSET LREM", Kind.ZSET: "ZREM", Kind.STREAM: "", Kind.VIEW: ""}


@dataclass(frozen=True)
class Minimum:
    """How many messages a trim must leave. Its scripts enforce this."""

    keep: int
    bins: tuple[Bin, ...]
    """They must together hold `keep` afterwards."""
    depth: int = 0
    """In a list, no element nearer the head than this may go."""

    @property
    def fields(self) -> Fields:
        return {"keep": self.keep, "lengths": list(map(length_command, self.bins)), "depth": self.depth}


def bin_fields(bin: Bin) -> Fields:
    unread = bin.kind is Kind.STREAM and bin.shared and not bin.pending
    return {"key": bin.key, "kind": bin.kind.value, "head_left": bin.head is not End.RIGHT, "unread": unread}


def database_fields(bin: Bin, home: int) -> Fields | None:
    return None if bin.database is None else {"start": bin.key, "number": bin.database, "home": home}


def entry_fields(bin: Bin, entry: Entry) -> Fields:
    if bin.kind is Kind.LIST:
        return {"value": entry.value, "depth": entry.depth(bin), "length": entry.length}
    return (
        {"value": entry.value, "score": entry.score} if bin.kind is not Kind.STREAM else {"id": entry.score}
    )


def change_fields(change: Change) -> Fields:
    """Empty fields are left out, since Lua takes longer to unpack them than to do without."""
    fields: Fields = {
        "writes": change.writes,
        "guards": list(map(_guard_fields, change.guards)),
        "stays": change.stays,
        "stash": change.stash,
        "restore": change.restore,
        "restore_guards": list(map(_guard_fields, change.restore_guards)),
    }
    fields = {name: value for name, value in fields.items() if value}
    if change.refusal is not None:
        fields["refusal"] = change.refusal
    if change.replacement is not None:
        fields["replacement"] = change.replacement
    return fields


def template_fields(template: Template) -> Fields:
    fields = [
        {"name": each.name, "one_of": [False if value is None else value for value in each.one_of]}
        | ({"without": each.without} if each.without else {})
        for each in template.fields
    ]
    guards = list(map(_guard_fields, template.guards))
    return vars(template) | {"fields": fields, "guards": guards, "push": template.push or False}


def template_commands(template: Template, id: bytes, undoable: bool) -> list[Command]:
    """Returns a template's commands for one job, to check the types and permissions for all."""

    def filled(part: Argument | WithId) -> Argument:
        return part.before + id + part.after if isinstance(part, WithId) else part

    commands = [tuple(map(filled, write)) for write in template.writes]
    commands += [*template.once, *(guard.command for guard in template.guards)]
    commands += [(*template.push, id)] if template.push else []
    for key in template.stash:
        commands += examples("UNLINK DUMP PTTL RESTORE" if undoable else "UNLINK", filled(key))
    return commands


def commands_of(changes: Iterable[Change]) -> list[Command]:
    return [
        command
        for change in changes
        for command in (*change.writes, *(guard.command for guard in change.guards))
    ]


def removing(bin: Bin) -> list[Command]:
    return examples(_REMOVING[bin.kind], bin.key)


def _guard_fields(guard: Guard) -> Fields:
    # Lua reads a missing value as false.
    expect = False if guard.expect is None else guard.expect
    return {"command": guard.command, "expect": expect, "reason": guard.reason}
