"""Reads a pickle's opcodes as plain data. Nothing is imported or called: a class stays a name."""

import json
import pickletools
import re
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import islice
from typing import Any
from uuid import UUID

MOST_OPCODES = 100_000
MOST_LEVELS = 48
MOST_CHARACTERS = 1_500_000
MOST_GROWTH = 20
"""A short pickle can refer to one value again and again."""
CYCLE = "(contains itself)"
TOO_LARGE = "Too large or too deeply nested to show"

_BROKEN = (ValueError, OverflowError, LookupError, TypeError, AttributeError, DeprecationWarning)
_IGNORED = ("PROTO", "FRAME", "STOP", "READONLY_BUFFER")
_FRAMING = re.compile("PROTO|FRAME|PUT|GET")
_CHECKED_OPCODES = 5000
_WRAPPERS = ("builtins.set", "builtins.frozenset", "__builtin__.set", "decimal.Decimal")
_MAPPINGS = ("", "collections.OrderedDict", "collections.defaultdict")


class NotAPickle(Exception):
    pass


class TooLarge(Exception):
    """The pickle is too large or too deeply nested to read."""


class _Name(str):
    """The name of a class or a function."""

    __slots__ = ()


@dataclass(slots=True, eq=False)
class _Object:
    """An instance of a class, or with no name a dict."""

    name: str = ""
    arguments: list[Any] = field(default_factory=list)
    state: Any = None
    items: list[Any] = field(default_factory=list)
    entries: list[Any] = field(default_factory=list)
    """Keys and values in turn. A key is never hashed, so a crafted one cannot take long."""


def is_pickle(data: bytes) -> bool:
    """Whether it starts as a pickle does and its opcodes are well-formed. It may still be unreadable."""
    # Protocols 0 and 1 have no header: they open a container or name a class, and end with a full stop.
    headless = data[-1:] == b"." and data[:1] in b"(}]c"
    if not headless and not (data[:1] == b"\x80" and b"\x02" <= data[1:2] <= b"\x05"):
        return False
    try:
        offsets = [offset for _, _, offset in islice(pickletools.genops(data), _CHECKED_OPCODES)]
    except _BROKEN:
        return False
    return not headless or len(offsets) == _CHECKED_OPCODES or offsets[-1] == len(data) - 1


def read_pickle(data: bytes) -> Any:
    """Returns values that JSON can hold. An object is {"module.Class": its arguments or its attributes}."""
    try:
        return _Flattener(min(MOST_CHARACTERS, 10_000 + MOST_GROWTH * len(data))).plain(
            _Builder().build(data)
        )
    except _BROKEN:
        raise NotAPickle from None


def first_texts(data: bytes) -> list[str]:
    """The texts that a pickle opens with, which may tell what it is even if it is too large to read."""
    texts = []
    with suppress(*_BROKEN):
        for opcode, argument, _ in islice(pickletools.genops(data), 24):
            if isinstance(argument, str):
                texts += argument.split(" ") if opcode.name == "GLOBAL" else [argument]
    return texts


def loose_values(data: bytes) -> list[Any]:
    """Returns the first texts and numbers of a pickle that cannot be read whole, without their structure."""
    opcodes = islice(pickletools.genops(data), _CHECKED_OPCODES)
    values = (value for opcode, value, _ in opcodes if value is not None and not _FRAMING.search(opcode.name))
    return list(map(_json_scalar, values))


def _json_scalar(value: Any) -> Any:
    if isinstance(value, bytes | bytearray):
        return bytes_as_text(value)
    # Python refuses to write so many decimal digits.
    return hex(value) if isinstance(value, int) and value.bit_length() > 10_000 else value


def bytes_as_text(data: bytes | bytearray) -> str:
    """What is not UTF-8 becomes base64, which masking looks into."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return b64encode(data).decode()


class _Builder:
    """Follows a pickle's opcodes as the unpickler would, but builds only lists, scalars and `_Object`s."""

    def __init__(self) -> None:
        self._stack: list[Any] = []
        self._marked: list[list[Any]] = []
        self._memo: dict[Any, Any] = {}

    def build(self, data: bytes) -> Any:
        for count, (opcode, argument, _) in enumerate(pickletools.genops(data)):
            if count >= MOST_OPCODES:
                raise TooLarge
            if argument is None:
                self._without_argument(opcode.name)
            elif opcode.name not in _IGNORED:
                self._with_argument(opcode.name, argument)
        return self._stack.pop()

    def _with_argument(self, name: str, argument: Any) -> None:
        match name:
            case "PUT" | "BINPUT" | "LONG_BINPUT":
                self._memo[argument] = self._stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                self._stack.append(self._memo[argument])
            case "GLOBAL":
                self._stack.append(_Name(str(argument).replace(" ", ".")))
            case "EXT1" | "EXT2" | "EXT4" | "INST" | "PERSID":
                raise NotAPickle
            case _:
                self._stack.append(argument)

    def _without_argument(self, name: str) -> None:
        if name == "MEMOIZE":
            self._memo[len(self._memo)] = self._stack[-1]
        elif name == "MARK":
            self._marked.append(self._stack)
            self._stack = []
        elif name in _OPERATIONS:
            count, operation = _OPERATIONS[name]
            if count is None:
                values, self._stack = self._stack, self._marked.pop()
            else:
                values = [self._stack.pop() for _ in range(count)][::-1]
            operation(self._stack, values)
        elif name not in _IGNORED:
            raise NotAPickle


_Operation = Callable[[list[Any], list[Any]], None]
"""Changes the stack, given the values that the opcode has taken from it."""


def _pushing(make: Callable[[list[Any]], Any]) -> _Operation:
    return lambda stack, values: stack.append(make(values))


def _add_items(stack: list[Any], values: list[Any]) -> None:
    (stack[-1] if isinstance(stack[-1], list) else stack[-1].items).extend(values)


def _add_entries(stack: list[Any], values: list[Any]) -> None:
    stack[-1].entries.extend(values)


def _set_state(stack: list[Any], values: list[Any]) -> None:
    stack[-1].state = values[0]


def _global_name(parts: list[Any]) -> _Name:
    if sum(map(len, parts)) > 1000:
        raise NotAPickle
    return _Name(".".join(parts))


_OPERATIONS: dict[str, tuple[int | None, _Operation]] = {
    # The number is how many values the opcode takes. None takes all since the last mark.
    "NONE": (0, _pushing(lambda _: None)),
    "NEWTRUE": (0, _pushing(lambda _: True)),
    "NEWFALSE": (0, _pushing(lambda _: False)),
    **dict.fromkeys(("EMPTY_TUPLE", "EMPTY_LIST", "EMPTY_SET"), (0, _pushing(list))),
    **{f"TUPLE{count}": (count, _pushing(list)) for count in (1, 2, 3)},
    **dict.fromkeys(("TUPLE", "LIST", "FROZENSET"), (None, _pushing(list))),
    "EMPTY_DICT": (0, _pushing(lambda _: _Object())),
    "DICT": (None, _pushing(lambda values: _Object(entries=values))),
    "APPEND": (1, _add_items),
    **dict.fromkeys(("APPENDS", "ADDITEMS"), (None, _add_items)),
    "SETITEM": (2, _add_entries),
    "SETITEMS": (None, _add_entries),
    "STACK_GLOBAL": (2, _pushing(_global_name)),
    **dict.fromkeys(("REDUCE", "NEWOBJ"), (2, _pushing(lambda values: _call(*values)))),
    "NEWOBJ_EX": (3, _pushing(lambda values: _Object(_call(*values[:2]).name, values[1:]))),
    "BUILD": (1, _set_state),
    "POP": (1, lambda stack, values: None),
    "POP_MARK": (None, lambda stack, values: None),
    "DUP": (1, lambda stack, values: stack.extend(values * 2)),
}


def _call(maker: Any, arguments: Any) -> _Object:
    if not isinstance(arguments, list):
        raise NotAPickle
    return _Object(str(maker), arguments) if isinstance(maker, _Name) else _Object("call", [maker, arguments])


class _Flattener:
    def __init__(self, room: int) -> None:
        self._room = room
        self._open: set[int] = set()

    def plain(self, value: Any, depth: int = 0) -> Any:
        if not isinstance(value, list | _Object):
            return self._scalar(value)
        if id(value) in self._open:
            return self._scalar(CYCLE)
        if depth >= MOST_LEVELS:
            raise TooLarge
        self._spend(4)
        self._open.add(id(value))
        if isinstance(value, list):
            result: Any = [self.plain(each, depth + 1) for each in value]
        elif (known := _well_known(value)) is not None:
            result = self.plain(known, depth + 1)
        else:
            result = self._object(value, depth + 1)
        self._open.remove(id(value))
        return result

    def _spend(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0:
            raise TooLarge

    def _scalar(self, value: Any) -> Any:
        value = _json_scalar(value)
        self._spend(len(json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)) + 2)
        return str(value) if isinstance(value, _Name) else value

    def _object(self, value: _Object, depth: int) -> Any:
        fields: dict[str, Any] = {}
        for key, child in zip(value.entries[::2], value.entries[1::2], strict=True):
            name = self.plain(key, depth)
            if not isinstance(name, str):
                name = self._scalar(json.dumps(name))
            while name in fields:
                name = self._scalar(f"{name} {len(fields)}")
            fields[name] = self.plain(child, depth)
        # Python 2 passes an OrderedDict its pairs as an argument, which is shown as any object's is.
        if value.name in _MAPPINGS and not any(isinstance(each, list) and each for each in value.arguments):
            return fields
        parts = {"args": value.arguments, "state": value.state, "items": value.items}
        shown = {name: self.plain(part, depth + 1) for name, part in parts.items() if part not in (None, [])}
        shown |= {"entries": fields} if fields else {}
        return {self._scalar(value.name): next(iter(shown.values())) if len(shown) == 1 else shown}


def _well_known(value: _Object) -> Any:
    """Returns a simpler form of some types of the standard library, and None for any other."""
    with suppress(ValueError, OverflowError):
        match value.name, [_unescaped(each) for each in value.arguments[:3]], value.state:
            case "datetime.datetime", [bytes(packed), *zone], None if len(packed) == 10:
                day, (hour, minute, second) = _day(packed), packed[4:7]
                moment = datetime(*day, hour, minute, second, int.from_bytes(packed[7:]))
                return [moment.isoformat(), *zone] if zone and not _is_utc(zone[0]) else _iso(moment, zone)
            case "datetime.date", [bytes(packed)], None if len(packed) == 4:
                return date(*_day(packed)).isoformat()
            case "uuid.UUID", [], _Object(entries=["int", int(number), *_]):
                return str(UUID(int=number))
            case name, [inner], None if name in _WRAPPERS:
                return inner
    return None if (data := _unescaped(value)) is value else data


def _unescaped(value: Any) -> Any:
    """Before protocol 3, bytes are written as a call that encodes a text."""
    match value:
        case _Object(name="_codecs.encode", arguments=[str(text), "latin1"]):
            return text.encode("latin-1", errors="replace")
    return value


def _day(packed: bytes) -> tuple[int, int, int]:
    # The month's top bit is `fold`.
    return int.from_bytes(packed[:2]), packed[2] & 0x7F, packed[3]


def _is_utc(zone: Any) -> bool:
    match zone:
        case _Object(name="datetime.timezone", arguments=[_Object(arguments=[0, 0, 0])]):
            return True
    return False


def _iso(moment: datetime, zone: list[Any]) -> str:
    return moment.isoformat() + ("+00:00" if zone else "")
