"""Where secrets stand in text of no known format. An unclear end is the end of the line or block."""

import re
from collections.abc import Iterator

from queues.messages.mask.names import Names

Span = tuple[int, int]

_QUOTE_MARK = r"""\\{0,15}["'`]"""
_SIGN = r"(?:=>|:=|=|:(?!:)|->)"
# What stands between a name and its value. What follows a class such as TokenExpiredError is its message.
_SEPARATOR = re.compile(
    rf"""
    [\w-]{{0,60}}+ (?<!Error)(?<!Exception)
    (?: \\{{0,7}}"; (?P<php>(?=[idsaO]:))
      | (?: \.[\w.-]{{1,60}}+ (?<!Error)(?<!Exception) (?!:\d) )? (?: \]?\[[\w-]{{0,40}}\] ){{0,4}}
        (?P<quoted>{_QUOTE_MARK})? (?: (?::\w{{1,40}}){{0,2}} \] | \) )? [ \t]*+ (?P<sign>{_SIGN}) [ \t]*+
      | "\r?\n (?: [\w-]{{1,40}}: [^\r\n]{{0,200}}+ \r?\n ){{0,3}} \r?\n (?P<part>)
      | (?: {_QUOTE_MARK} [^{{}}<>]{{0,80}}? | ,?\s{{1,80}}+ ) (?:(?<![a-z])v|V)alues? (?:{_QUOTE_MARK})?
        [ \t]*+ {_SIGN} [ \t]*+ (?P<labelled>)
      | </[\w:]{{0,20}}(?i:name|key)> \s{{0,80}}+ <(?P<sibling>[\w:]{{1,40}}+) [^<>]{{0,200}}+>
      | {_QUOTE_MARK} \s{{0,80}}+ , \s{{0,80}}+ (?= [bu]?{_QUOTE_MARK} | [\[(\d] )
        (?! {_QUOTE_MARK} [\w .-]{{1,60}}+ {_QUOTE_MARK} \ ? (?: : | => ) )
      | \( (?= [bu]?{_QUOTE_MARK} )
      | (?P<binary>[\x01-\x08\x0e-\x1a])
      | (?P<space>[ \t]++)
    )
    """,
    re.VERBOSE,
)
_NAME_CHARS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.[]"
_OPEN_TAG = re.compile(r"<([\w:.-]{1,100}+)(?:\s[^<>]{0,400}+)?>")
_VALUE_BEFORE = re.compile(rf"[Vv]alue(?:{_QUOTE_MARK})?[ \t]*+{_SIGN}[ \t]*+")
_NAME_LABEL = re.compile(rf"(?i:name|key)(?:{_QUOTE_MARK})? ?{_SIGN} ?(?:{_QUOTE_MARK})?\Z")
_NEXT_RECORD = re.compile(r"[{<]|\n *- ")
_OPENS_LINE = re.compile(r"""[ \t]*+(?:- +|export +)?["']?""")

_OPENING_QUOTE = re.compile(rf"""[bur]?("{{3}}|'{{3}}|{_QUOTE_MARK})""")
_AFTER_QUOTE = re.compile(r"[,;.:]?(?:\s|\Z)|[)}\]>]|/>|\\[nr]|[,;&] ?[\w-]{1,40}=|,[bu]?\\*[\"'{\[]")
_IN_BRACKETS = re.compile(r"""[][{}()]|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""", re.DOTALL)
_PHP_SCALAR = re.compile(r's:(?P<length>\d{1,9}):\\{0,7}"|[id]:[^;]*')
_NOTHING = re.compile(r"(?:null|None|nil|undefined|[Tt]rue|[Ff]alse|\{\}|\[\])(?=, |,\"|[})\]\r\n]|\Z)")
_NUMBER = re.compile(r"-?[\d.]++(?=[,}])")
_LINE = re.compile(r"[^\r\n]*+")
_NEXT_LINE = re.compile(r"(?:[ \t]*+\r?\n)++([ \t]*+)([^\r\n]*+)")
_OPENS_BLOCK = re.compile(r"(?:[|>][\d+-]{0,2}|.*[(\[{])?[ \t]*")
_SETTING = re.compile(r"[\w.-]++(?::(?: |$)| ?=(?!=|$))")
_BASE64_LINE = re.compile(r"[A-Za-z0-9+/]{16,}+={0,2}|[A-Za-z0-9+/]++={1,2}")
_NEXT_PARAMETER = r"&(?:amp;)?[\w.%\[\]-]{1,60}=[^=\s]"
_IN_URL = re.compile(rf"(?:(?!{_NEXT_PARAMETER})\S)*+")
_IN_FORM = re.compile(rf"(?:(?!{_NEXT_PARAMETER})[^\r\n])*+")
_OPAQUE = r"(?<![\w.:/-])(?!\d{4}-\d\d-|\w{1,20}://)(?=[\w+/-]{0,40}\d)(?=[\w+/-]{0,40}[A-Za-z])\w[\w+/-]{7}"
_OPAQUE_WORD = re.compile(_OPAQUE)
_NEXT_WORD = re.compile(rf"""(?:(?:is|was|provided):? )?["']?({_OPAQUE}[^\s"']*+)""")
# "invalid token: expired" tells what went wrong, and so does "ExpiredToken: The request is too old".
_VERDICT = re.compile(
    r"""
    (?: expired|revoked|invalid|missing|required|malformed|empty|unknown|denied|incorrect|not|cannot|unable
      | unauthorized|forbidden|failed|unexpected|timeout|timed\ out|connection|signature|must\ be|could\ not
      | too\ (?:many|long|short|old)|context\ deadline|field\ required|dial\ tcp|no\ such
      | (?:access|permission)\ denied|(?:http\ |status\ )?[45]\d\d(?=\ [a-z]{2}) ) (?![^\s.,;:)])
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ERROR_CLASS = re.compile(r"(?:Invalid|Expired|Missing|Bad)[A-Za-z]{1,40}: (?:[A-Za-z]{1,15} ){3}")

_URL_PASSWORD = re.compile(r""":\\{0,15}/\\{0,15}/[^\s/:]{0,200}+:([^\s/"]+|(?!\d{1,5}/)[^\s"]{1,400})@""")
_URL_TOKEN = re.compile(r"://([\w-]{24,}+)@")
_BEARER = re.compile(r"(?:Bearer|bearer|BEARER) ([\w.~+/=-]{8,}+)")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(.*?)(?:-----END |\Z)", re.DOTALL
)

_NEAR = 300
"""How far to look back from a name, and ahead from a name that is itself hidden."""


def secret_spans(text: str, names: Names) -> Iterator[Span]:
    """They may overlap and come in any order. A name with no value gives an empty one."""
    covered = 0
    for name in names.pattern.finditer(text):
        # Without this limit, each name in a long hidden line would read to its end again.
        limit = min(len(text), name.end() + _NEAR) if name.end() + _NEAR < covered else len(text)
        for start, end in _values_of(name, text, limit):
            covered = max(covered, end)
            yield start, end
    for pattern in (_URL_PASSWORD, _URL_TOKEN, _BEARER, _PRIVATE_KEY):
        yield from (found.span(1) for found in pattern.finditer(text))


def _values_of(name: re.Match[str], text: str, limit: int) -> Iterator[Span]:
    near = text[max(0, name.start() - _NEAR) : name.start()]
    before = near.rstrip(_NAME_CHARS)
    separator = _SEPARATOR.match(text, name.end(), limit)
    if separator and not separator["space"] and not _is_prefix(before, separator):
        yield _value(separator, before, limit)
    elif tag := _tag_around(name, near):
        yield _element(text, tag[1], tag.end(), limit, unclosed=name.end())
    elif separator and _is_argument(near, before, separator):
        yield _value(separator, before, limit)
    elif separator and (word := _NEXT_WORD.match(text, separator.end(), limit)):
        yield word.span(1)
    else:
        yield name.end(), name.end()
    # In {"value": "...", "name": "password"} the value comes first.
    if _NAME_LABEL.search(before[-30:]) and not (separator and separator["labelled"] is not None):
        yield from _value_before(text, name.start())


def _value_before(text: str, name: int) -> Iterator[Span]:
    labels = list(_VALUE_BEFORE.finditer(text, max(0, name - 10 * _NEAR), name))
    if labels:
        start = labels[-1].end()
        start, end = _quoted(text, start, name) or (start, _end(_LINE, text, start, name))
        if not _NEXT_RECORD.search(text, end, name):
            yield start, end


def _is_prefix(before: str, separator: re.Match[str]) -> bool:
    """Whether the colon is that of an XML namespace, as in <secret:value>."""
    return before.endswith(("<", "</")) and separator[0].endswith(":")


def _is_argument(near: str, before: str, separator: re.Match[str]) -> bool:
    """Whether a space alone leads to the value, as after --password."""
    return (
        near.startswith("-", len(before))
        or before.endswith(("ENV ", "setenv "))
        or separator["space"] == "\t"
    )


def _tag_around(name: re.Match[str], near: str) -> re.Match[str] | None:
    opening = near.rfind("<")
    tag = _OPEN_TAG.match(name.string, name.start() - len(near) + opening) if opening >= 0 else None
    # List<Token> is a type.
    is_type = near[opening - 1 : opening].isalpha() and tag and tag[0][1:-1].istitle()
    return tag if tag and tag.end() > name.end() and not is_type else None


def _element(text: str, tag: str, start: int, limit: int, unclosed: int) -> Span:
    if text.endswith("/>", 0, start):
        return unclosed, start - 2
    end = text.find(f"</{tag}>", start, limit)
    return (start, end) if end >= 0 else (unclosed, limit)


def _value(separator: re.Match[str], before: str, limit: int) -> Span:
    text, start = separator.string, separator.end()
    if separator["php"] is not None:
        return _php_value(text, start, limit)
    if separator["sibling"]:
        return _element(text, separator["sibling"], start, limit, unclosed=start)
    if separator["part"] is not None:
        end = text.find("\n--", start, limit)
        return start, end if end >= 0 else limit
    if separator["binary"]:
        return start, limit
    if quoted := _quoted(text, start, limit):
        return quoted
    if separator["sign"] == "=" and before.endswith(("?", "&", "&amp;")):
        in_url = "?" in before.rsplit(None, 1)[-1]
        return start, _end(_IN_URL if in_url else _IN_FORM, text, start, limit)
    if _NOTHING.match(text, start, limit):
        return start, start
    if separator["quoted"] and (number := _NUMBER.match(text, start, limit)):
        return number.span()
    if separator["sign"] == ":" and (_VERDICT.match(text, start) or _follows_error_class(text, start)):
        word = _OPAQUE_WORD.search(text, start, _end(_LINE, text, start, start + _NEAR))
        return (word.start(), _end(_LINE, text, word.start(), limit)) if word else (start, start)
    if text.startswith(("{", "[", "("), start):
        return start, _end(_LINE, text, _closing_bracket(text, start, limit), limit)
    if text.startswith("-----BEGIN", start):
        end = text.find("-----END", start, limit)
        return start, _end(_LINE, text, end, limit) if end >= 0 else limit
    return start, _block_end(text, start, before.rpartition("\n")[2], limit)


def _follows_error_class(text: str, start: int) -> bool:
    found = _ERROR_CLASS.search(text, max(0, start - 50), start + 50)
    return found is not None and found.start() + found[0].index(" ") + 1 == start


def _php_value(text: str, start: int, limit: int) -> Span:
    scalar = _PHP_SCALAR.match(text, start, limit)
    if not scalar:
        return start, limit
    if not scalar["length"]:
        return start + 2, scalar.end()
    # A string states its length, in bytes, which is at least its length in characters.
    return scalar.end(), min(limit, scalar.end() + int(scalar["length"]))


def _quoted(text: str, start: int, limit: int) -> Span | None:
    opening = _OPENING_QUOTE.match(text, start, limit)
    if not opening:
        return None
    mark = re.escape(opening[1])
    inside = rf"(?:(?!(?<!\\){mark}).)*+" if "\\" in opening[1] else rf"(?:\\.|(?!{mark}).)*+"
    end = _end(re.compile(inside, re.DOTALL), text, opening.end(), limit)
    # A quote with more text right behind it may be part of the secret.
    if end < limit and not _AFTER_QUOTE.match(text, end + len(opening[1]), limit):
        end = _end(_LINE, text, end, limit)
    return opening.end(), end


def _closing_bracket(text: str, start: int, limit: int) -> int:
    depth = 0
    for found in _IN_BRACKETS.finditer(text, start, limit):
        depth += (found[0] in ("{", "[", "(")) - (found[0] in ("}", "]", ")"))
        if depth == 0:
            return found.end()
    return limit


def _block_end(text: str, start: int, before: str, limit: int) -> int:
    """The end of the line, and of the lines that continue it. `before` is the line up to the name."""
    end = _end(_LINE, text, start, limit)
    indent = len(before) - len(before.lstrip(" \t-"))
    empty = end == start
    block = _OPENS_LINE.fullmatch(before) or _OPENS_BLOCK.fullmatch(text, start, end)
    while line := _NEXT_LINE.match(text, end, limit):
        nested = block and len(line[1]) > indent
        item = empty and len(line[1]) == indent and line[2].startswith("- ")
        below = end == start and not _SETTING.match(line[2])
        if not (nested or item or below or text[end - 1] == "\\" or _BASE64_LINE.fullmatch(line[2])):
            break
        end = line.end()
    return end


def _end(pattern: re.Pattern[str], text: str, start: int, limit: int) -> int:
    found = pattern.match(text, start, limit)
    return found.end() if found else limit
