"""Splitting an error into its fixed words and its variables: numbers, ids, addresses and quoted input.

Stored filters and policies hold the ids of causes, and these rules decide those ids. A change here, or in
headlines.py, makes such a filter stop matching.
"""

import re
from functools import lru_cache
from http import HTTPStatus
from typing import NamedTuple

ANY = "#"
MOST_VARIABLES = 32
"""Any beyond these count as fixed words."""


class Variable(NamedTuple):
    text: str
    gist: str
    """What may tell two causes apart. ANY for what never does, such as a duration or a UUID."""
    code: bool = False
    """It may be a status or an error code."""
    place: bool = False
    """It is a host, an address or a port."""


class Parsed(NamedTuple):
    words: tuple[str, ...]
    """The text before each variable, and after the last."""
    variables: tuple[Variable, ...]

    @property
    def gist(self) -> tuple[str, ...]:
        return (*self.words, *(each.gist for each in self.variables))


_THINGS = "user|customer|account|tenant|order|invoice|payment|product|item|record|job|task|session|shop"
_UNITS = (
    "[mnµu]?s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|days?|[kmgt]i?b|bytes?"
    "|char(?:acter)?s|rows|items|records|attempts|retries|tries|times"
)
_MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_NAME = r"[a-z\d][\w-]{0,62}+"


def _after(*texts: str) -> str:
    return "(?:" + "|".join(f"(?<={re.escape(text)})" for text in texts) + ")"


_ANY_NAME_FOLLOWS = _after("://", "•@", "ENOTFOUND ", "EAI_AGAIN ", "host='", "resolve '", 'host name "')
_DOTTED_NAME_FOLLOWS = _after("host ", "host: ", "lookup ", "connect to ", "connecting to ", "connection to ")

# Each kind is a named group. Every repeat is bounded or possessive, so that the time stays linear.
_CANDIDATES = re.compile(
    rf"""
    (?<![^\W_])(?:
        (?P<noise>
            [\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)+
          | [\da-fA-F]{{8}}(?:-[\da-fA-F]{{4}}){{3}}-[\da-fA-F]{{12}}\b
          | \d{{4}}[-/]\d\d[-/]\d\d(?:[T\ ]\d\d:[\d:.]{{2,15}}(?:Z|\ ?[+-]\d\d:?\d\d)?)?
          | (?:[A-Z][a-z]{{2}},?\ )?(?:\d\d?\ (?:{_MONTH})|(?:{_MONTH})\ \d\d?,?)\ \d{{4}}
          | \d\d?:\d\d:\d\d(?:\.\d++)?(?![:\w])
          | (?<=:)0x[\da-f]{{8,16}}\ @[^>]{{0,500}}+
          | \d++\.\d{{3,}}+(?!\.\d|[^\W_])
          | \d[\d,.]{{0,30}}+(?=\ ?(?:%|(?i:{_UNITS})\b))
        )
      | (?P<address>
            \d{{1,3}}(?:\.\d{{1,3}}){{3}}(?!\.?\d)
          | \[[\da-fA-F]{{0,4}}(?::[\da-fA-F]{{0,4}}){{2,7}}\]
          | (?<!:)(?:[\da-f]{{1,4}}(?::[\da-f]{{1,4}}){{0,6}})?::[\da-f]{{1,4}}(?::[\da-f]{{1,4}}){{0,6}}\b
          | [\da-f]{{1,4}}(?::[\da-f]{{1,4}}){{7}}\b
        )
      | (?P<host>
            {_ANY_NAME_FOLLOWS}(?i:{_NAME}(?:\.{_NAME}){{0,8}}+)
          | {_DOTTED_NAME_FOLLOWS}{_NAME}(?:\.{_NAME}){{1,8}}+
          | (?<![.-])(?:{_NAME}\.){{1,8}}
            (?:com|net|org|io|dev|edu|gov|co|uk|de|fr|eu|example|test|invalid|internal|local)(?![\w(-]|\.\w)
        )
    )
  | (?P<path>/(?<![^\s'"(=\w\]]/)[\w.~%@+-][^\s'"()<>,;:?]*+)
  | (?P<parameter>[?&][\w.%\[\]-]{{1,64}}+=(?:[^\s'"()<>,;:?&]|[,;:](?=[^\s'"]))*+)
  | (?P<quoted>(?<=[\ =(])(?:b?'[^']{{0,200}}+'|"[^"]{{0,200}}+"))
  | (?<![^\W_])(?P<token>
        \d++(?:,\d{{3}}\b|\.\d++)++(?![^\W_]) | [^\W\d_]*+\d[^\W_]*+ | [a-f]{{4,}}+\b | (?<=_)[A-Za-z]{{12,}}+
    )
    """,
    re.VERBOSE,
)


def _label(words: str) -> re.Pattern[str]:
    return re.compile(rf"""(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))(?i:{words})[\\"' :=#\[(-]{{0,6}}\Z""")


_BEFORE_CODE = _label(
    r"http|(?:nt|os)?status|(?:err|error|sub|status|exit|sql)?code|errno|\berr(?:or)?|(?:win|last)error"
    r"|sqlstate|signal|exit|said|returned|responded with|ora|hresult|hr|rc"
)
_BEFORE_ID = _label("id|req|trace|txn|ref")
_BEFORE_NUMBER = _label(rf"{_THINGS}|line|column|char|row|position|offset|index|attempt|pid|\$")
_BEFORE_INPUT = _label(
    rf"{_THINGS}|id|value|entry|input|string|base 10|float|integer\(\)|for type \w+|time data"
)
_AFTER_INPUT = re.compile(r" (?:is not (?:a )?valid|is not in list|does not appear to be)")
_BEFORE_PORT = _label("port")
_MACHINE = re.compile(r"(?:mx|db|web|app|api|node|host|server|srv|worker|pod|shard|replica|broker|cache)-?\Z")
_STEM = re.compile(r"(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,8})(?=\d+\Z)")
_ID_STEM = re.compile(rf"(?i:{_THINGS}|id|req|txn|ref|ord|inv|cust?|sku)")
_WINDOWS_CODE = re.compile(r"(?i:800[\da-f]{5}|c000[\da-f]{4})")
_HEX = re.compile(r"[\da-f]+|[\dA-F]+")
_DIGITS = re.compile(r"\d+")
_SHORT_WORD = re.compile(r"[A-Za-z]+\d{0,2}|\D*")
_STATUSES = {str(number) for number in (*map(int, HTTPStatus), *range(400, 600))}
_LABEL_CHARS = 24
_ID_DIGITS = 8
"""A number this long is an id, unless it is called a code."""


@lru_cache(maxsize=2000)
def parse(error: str) -> Parsed:
    words: list[str] = []
    variables: list[Variable] = []
    done = at = 0
    while len(variables) < MOST_VARIABLES and (found := _CANDIDATES.search(error, at)):
        before, at = error[max(0, found.start() - _LABEL_CHARS) : found.start()], found.end()
        follows_place = bool(variables) and variables[-1].place and error[done : found.start()] in ("", ":")
        variable = _variable(found, before, follows_place)
        if variable:
            words.append(error[done : at - len(variable.text)])
            variables.append(variable)
            done = at
        elif found.lastgroup in ("quoted", "path"):
            at = found.start() + 1
    return Parsed((*words, error[done:]), tuple(variables))


def _variable(found: re.Match[str], before: str, follows_place: bool) -> Variable | None:
    """Returns the part of a candidate that may vary, or None if it is a fixed word."""
    kind, text = found.lastgroup, found[0]
    if text in _STATUSES and _BEFORE_CODE.search(before):
        return Variable(text, text, code=True)
    if kind in ("noise", "address"):
        return Variable(text, ANY, place=kind == "address")
    if kind == "host":
        return Variable(text, _DIGITS.sub(ANY, text.lower()), place=True)
    if kind == "path":
        return _path(text, before, follows_place)
    if kind == "parameter":
        return _parameter(text)
    if kind == "quoted":
        return _quoted(found, before)
    if text.isdecimal() and (follows_place or _BEFORE_PORT.search(before)):
        # From 32768 up, the system picks a port at random.
        return Variable(text, text if len(text) < 6 and int(text) < 32768 else ANY, place=True)
    return _token(text, before)


def _path(text: str, before: str, follows_place: bool) -> Variable | None:
    # A slash in a word, as in "and/or", begins no path.
    if not follows_place and (not before or before[-1].isalnum()):
        return None
    parts = text.split("/")
    return Variable(text, "/".join(part if _SHORT_WORD.fullmatch(part) else ANY for part in parts))


def _quoted(found: re.Match[str], before: str) -> Variable | None:
    """Quotes mostly hold a name from the program, such as a key's or a column's. Only input may vary."""
    text = found[0]
    if text[0] == "b" or _BEFORE_INPUT.search(before) or _AFTER_INPUT.match(found.string, found.end()):
        return Variable(text, ANY if text[1:-1].isdecimal() else text)
    return None


def _parameter(text: str) -> Variable:
    """Each value in a query folds by itself, so that a user's name does not take the action with it."""
    name, _, value = text.partition("=")
    if _DIGITS.search(value) and (_BEFORE_ID.search(name) or _BEFORE_NUMBER.search(name)):
        return Variable(value, ANY)
    words, variables = parse(value)
    gists = (*(each.gist for each in variables), "")
    return Variable(value, "".join(word + gist for word, gist in zip(words, gists, strict=True)))


def _token(text: str, before: str) -> Variable | None:
    is_hex = _HEX.fullmatch(text)
    if is_hex and len(text) >= 4 and _BEFORE_ID.search(before):
        return Variable(text, ANY)
    if text.isalpha():
        return _letters(text)
    if text.endswith(("Error", "Exception")):
        return None
    if _BEFORE_CODE.search(before) and len(text) <= 10:
        return Variable(text, text, code=True)
    if _WINDOWS_CODE.fullmatch(text) and not _BEFORE_NUMBER.search(before):
        return Variable(text, text, code=True)
    if text.isdecimal():
        return _number(text, before)
    if _is_random(text, before) or (is_hex and len(text) >= 7):
        return Variable(text, ANY)
    if stem := _STEM.match(text):
        return _after_stem(stem[0], text[stem.end() :], before)
    is_status = text.startswith("0x") or re.fullmatch(r"[245]\.\d\.\d\d?", text)
    return Variable(text, text, code=bool(is_status))


def _letters(text: str) -> Variable | None:
    """A word with no digits varies only if it is long hex, or has the mixed case of a random id."""
    if _HEX.fullmatch(text):
        return Variable(text, ANY) if len(text) >= 8 else None
    return Variable(text, text) if sum(map(str.isupper, text)) >= 3 else None


def _after_stem(stem: str, number: str, before: str) -> Variable:
    """The number in mx2, ORD100234 or AADSTS700016."""
    is_id = _ID_STEM.fullmatch(stem) or _BEFORE_ID.search(before)
    if len(number) >= _ID_DIGITS or _MACHINE.match(stem) or (is_id and len(number) >= 6):
        return Variable(number, ANY)
    is_long_code = len(number) >= 4 and not (is_id or _BEFORE_NUMBER.search(before))
    is_short_code = len(stem) <= 2 and len(number) < 6
    return Variable(number, number, code=stem.isupper() and (is_short_code or is_long_code))


def _number(text: str, before: str) -> Variable:
    if text in _STATUSES and before.endswith((": ", "(")) and not _BEFORE_ID.search(before):
        # "order 404" names an order, but "order: 404" may be an answer.
        return Variable(text, text, code=True)
    if before.endswith("(#") and len(text) < _ID_DIGITS and not _BEFORE_ID.search(before):
        return Variable(text, text, code=not _BEFORE_NUMBER.search(before))
    if len(text) >= _ID_DIGITS or any(
        label.search(before) for label in (_BEFORE_NUMBER, _BEFORE_ID, _MACHINE)
    ):
        return Variable(text, ANY)
    return Variable(text, text, code=text in _STATUSES)


def _is_random(text: str, before: str) -> bool:
    """A memory address, an id with a prefix such as cus_, or a long mix of letters and digits."""
    if text.startswith("0x"):
        return len(text) > 10
    return len(text) >= 12 and (before.endswith("_") or len(_DIGITS.findall(text)) >= 3)
