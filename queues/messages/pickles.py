"""A pickle's opcodes as plain data. Nothing is imported or called: a class stays a name.

A pickle is read whole or not at all, since the part left out could name a secret in the part shown.
"""

import json
import pickletools
from base64 import b64encode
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
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_WRAPPERS = ("builtins.set", "builtins.frozenset", "__builtin__.set", "decimal.Decimal")
_MAPPINGS = ("", "collections.OrderedDict", "collections.defaultdict")


class NotAPickle(Exception):
    pass


class TooLarge(Exception):
    """Or nested too deep."""


class _Name(str):
    """Of a class or a function."""

    __slots__ = ()


@dataclass(slots=True, eq=False)
class _Object:
    """With no name, a dict."""

    name: str = ""
    arguments: list[Any] = field(default_factory=list)
    state: Any = None
    items: list[Any] = field(default_factory=list)
    entries: list[Any] = field(default_factory=list)
    """Keys and values in turn. A key is never hashed, so none can be slow to."""


def read_pickle(data: bytes) -> Any:
    """Values that JSON can hold. An object is {"module.Class": its arguments or its attributes}."""
    try:
        return _Flattener(min(MOST_CHARACTERS, 10_000 + MOST_GROWTH * len(data))).plain(_build(data))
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


def bytes_as_text(data: bytes | bytearray) -> str:
    """What is not UTF-8 becomes base64, which masking looks into."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return b64encode(data).decode()


def _build(data: bytes) -> Any:
    stack: list[Any] = []
    marked: list[list[Any]] = []
    memo: dict[Any, Any] = {}
    for count, (opcode, argument, _) in enumerate(pickletools.genops(data)):
        if count >= MOST_OPCODES:
            raise TooLarge
        match name := opcode.name:
            case "MEMOIZE":
                memo[len(memo)] = stack[-1]
            case "PUT" | "BINPUT" | "LONG_BINPUT":
                memo[argument] = stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "PROTO" | "FRAME" | "STOP":
                pass
            case "MARK":
                marked.append(stack)
                stack = []
            case "TUPLE" | "LIST" | "FROZENSET" | "DICT" | "APPENDS" | "ADDITEMS" | "SETITEMS" | "POP_MARK":
                values, stack = stack, marked.pop()
                _close_mark(stack, name, values)
            case "GLOBAL":
                stack.append(_Name(str(argument).replace(" ", ".")))
            case _ if argument is None:
                _combine(stack, name)
            case "EXT1" | "EXT2" | "EXT4" | "INST" | "PERSID":
                raise NotAPickle
            case _:
                stack.append(argument)
    return stack.pop()


def _close_mark(stack: list[Any], name: str, values: list[Any]) -> None:
    match name:
        case "TUPLE" | "LIST" | "FROZENSET":
            stack.append(values)
        case "DICT":
            stack.append(_Object(entries=values))
        case "SETITEMS":
            stack[-1].entries.extend(values)
        case "APPENDS" | "ADDITEMS":
            (stack[-1] if isinstance(stack[-1], list) else stack[-1].items).extend(values)


def _combine(stack: list[Any], name: str) -> None:
    def take(count: int) -> list[Any]:
        return [stack.pop() for _ in range(count)][::-1]

    match name:
        case _ if name in _CONSTANTS:
            stack.append(_CONSTANTS[name])
        case _ if name in _TUPLES:
            stack.append(take(_TUPLES[name]))
        case "EMPTY_LIST" | "EMPTY_SET":
            stack.append([])
        case "EMPTY_DICT":
            stack.append(_Object())
        case "APPEND":
            _close_mark(stack, "APPENDS", take(1))
        case "SETITEM":
            _close_mark(stack, "SETITEMS", take(2))
        case "STACK_GLOBAL":
            parts = take(2)
            if sum(map(len, parts)) > 1000:
                raise NotAPickle
            stack.append(_Name(".".join(parts)))
        case "REDUCE" | "NEWOBJ":
            stack.append(_call(*take(2)))
        case "NEWOBJ_EX":
            maker, arguments, keywords = take(3)
            stack.append(_Object(_call(maker, arguments).name, [arguments, keywords]))
        case "BUILD":
            state = stack.pop()
            stack[-1].state = state
        case "POP":
            stack.pop()
        case "DUP":
            stack.append(stack[-1])
        case "READONLY_BUFFER":
            pass
        case _:
            raise NotAPickle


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
        if isinstance(value, bytes | bytearray):
            value = bytes_as_text(value)
        elif isinstance(value, int) and value.bit_length() > 10_000:
            # Python refuses to write so many decimal digits.
            value = hex(value)
        self._spend(len(json.dumps(value) if isinstance(value, str) else str(value)) + 2)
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
        if value.name in _MAPPINGS:
            return fields
        parts = {"args": value.arguments, "state": value.state, "items": value.items}
        shown = {name: self.plain(part, depth + 1) for name, part in parts.items() if part not in (None, [])}
        shown |= {"entries": fields} if fields else {}
        return {self._scalar(value.name): next(iter(shown.values())) if len(shown) == 1 else shown}


def _well_known(value: _Object) -> Any:
    """A simpler form, for some types of the standard library."""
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
