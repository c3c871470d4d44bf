"""What an error says, on one line: without its frames, but with all that tells it from another."""

import re
from collections.abc import Iterable
from itertools import pairwise, takewhile

from queues.messages.variables import parse

MOST_CHARS = 2000

_PYTHON_FRAME = re.compile(r'\s+File ".*", line \d')
_PYTHON_CHAIN = re.compile(r"The above exception was the direct cause|During handling of the above exception")
_GROUP_RULE = re.compile(r" *+\+[-+]{4}")
_GROUP_MARGIN = re.compile(r" *+[|+] ?")
_GROUP_SIZE = re.compile(r" \(\d+ sub-exceptions?\)$")
_FRAME = re.compile(
    r"\s++(?:at |from \S+:\d)|#\d+ |Stack trace:|goroutine \d|\S+:\d+:in [`'][^']*+'$"
    r"|at .*\.\w++(?::\d++){1,2}\)?$"
)
# Node prints an error's properties after its frames. These name the fault; the others mostly hold data.
_PROPERTY = re.compile(
    r"(?:^\s*+|[{,] )(\w{0,30}(?:[cC]ode|[sS]tatus)|codeName|errno|name|type|reason|constraint): "
    r"(?:'([^']{1,200}+)'|(-?\d{1,20}+)\b)"
)
_RUBY_PLACE = re.compile(r"\S+:\d+:in [`'][^']*+': ")
_INNER = re.compile(
    r"\s*+(?:Caused by: |\[cause\]: |cause: |Next |---> )?(?=[\w.$\\]{0,200}(?:Error|Exception)(?::| \[|$))"
    rf"|\s*+\[cause\]: |Caused by: (?=\w+\.)|{_RUBY_PLACE.pattern}"
)
# What databases, SQLAlchemy and Ruby add after the message repeats the data, or gives advice.
_APPENDIX = re.compile(
    r"\[SQL: |\[parameters: |\(Background on this|(?:DETAIL|HINT|CONTEXT|LINE \d+):|Did you mean\?"
)
_NOISE = re.compile(r"\s*+(?:For further information visit |$)")
_UNDERLINE = re.compile(r"\s*+[\^~]++\s*+$")
_PYDANTIC_INPUT = re.compile(r"(\[type=[\w.]++), input_value=.*")
_PRISMA = re.compile(r"Invalid `[^`]{1,200}` invocation")
_PRISMA_SOURCE = re.compile(r"[\s{}+?→/]|\d+ |\S+:\d+:\d+$")


def headline(error: str) -> str:
    lines = error.strip().splitlines()
    if len(lines) == 1:
        return lines[0][:MOST_CHARS]
    if any(map(_GROUP_RULE.match, lines)) and any("sub-exception" in line for line in lines):
        text = _of_group(lines)
    elif any(map(_PYTHON_FRAME.match, lines)):
        text = _of_python(lines)
    else:
        text = _of_stack(lines)
    return (text or lines[0].strip())[:MOST_CHARS]


def is_frame(line: str) -> bool:
    return any(pattern.match(line) for pattern in (_PYTHON_FRAME, _GROUP_RULE, _FRAME))


def _of_group(lines: list[str]) -> str:
    """An exception group, and each kind of exception in it, in whatever order they were raised."""
    blocks: list[list[str]] = [[]]
    for line in lines:
        if _GROUP_RULE.match(line):
            blocks.append([])
        else:
            margin = _GROUP_MARGIN.match(line)
            blocks[-1].append(line[margin.end() :] if margin else line)
    group, *members = (_GROUP_SIZE.sub("", _of_python(block)) for block in blocks)
    return _with_inner(group, sorted(each for each in members if not re.match(r"and \d+ more exc", each)))


def _of_python(lines: list[str]) -> str:
    """Python ends a traceback with its exception, and those that led to it come before, the nearest last."""
    links = [at for at, line in enumerate(lines) if _PYTHON_CHAIN.match(line)]
    *inner, outer = (
        _after_frames(lines[start + 1 : end]) for start, end in pairwise((-1, *links, len(lines)))
    )
    return _with_inner(outer, reversed(inner))


def _after_frames(lines: list[str]) -> str:
    last = max((at for at, line in enumerate(lines) if _PYTHON_FRAME.match(line)), default=0)
    start = next((at for at in range(last, len(lines)) if lines[at][:1].strip()), len(lines))
    return _message(lines[start:])


def _of_stack(lines: list[str]) -> str:
    """Other languages begin with the exception, and name those that led to it among the frames."""
    end = next((at for at, line in enumerate(lines) if at and _FRAME.match(line)), len(lines))
    place = _RUBY_PLACE.match(lines[0])
    first = lines[0][place.end() :] if place else lines[0]
    inner = (line[found.end() :].rstrip(" {") for line in lines[end:] if (found := _INNER.match(line)))
    return _with_properties(_with_inner(_message([first, *lines[1:end]]), inner), lines[end:])


def _with_properties(text: str, lines: list[str]) -> str:
    """A word that the text holds is not repeated, nor is the negative errno that stands for a code."""
    found = dict.fromkeys(each for line in lines for each in _PROPERTY.findall(line))
    words, has_code = set(re.findall(r"\w+", text)), any(name == "code" for name, _, _ in found)
    properties = [
        f"{name}: {word or number}"
        for name, word, number in found
        if word not in words and not (has_code and name == "errno" and number.startswith("-"))
    ]
    return f"{text} ({', '.join(properties)})" if properties else text


def _message(lines: list[str]) -> str:
    # An underlined line is an excerpt of the source or the input.
    excerpts = {near for at, line in enumerate(lines) if _UNDERLINE.match(line) for near in (at - 1, at)} - {
        0
    }
    lines = [line for at, line in enumerate(lines) if at not in excerpts and not _NOISE.match(line)]
    heading, rest = lines[:1], list(takewhile(lambda line: not _APPENDIX.match(line), lines[1:]))
    if any(map(_PRISMA.search, lines[:2])):
        rest = [line for line in rest if not _PRISMA_SOURCE.match(line)]
    return " ".join(_PYDANTIC_INPUT.sub(r"\1]", line.strip()) for line in (*heading, *rest))


def _with_inner(outer: str, inner: Iterable[str]) -> str:
    """An inner exception is left out if the outer one quotes it, or if it repeats another."""
    kinds: dict[tuple[str, ...], str] = {}
    outer = outer[:MOST_CHARS]
    for text in inner:
        said = text.partition(": ")[2]
        if (said if " " in said else text) not in outer:
            kinds.setdefault(parse(text[:MOST_CHARS]).gist, text)
    return f"{outer} ← {'; '.join(kinds.values())}" if kinds else outer
