"""The source lines of a Python traceback. They hold code, so only their literals can be secrets."""

import re

_SOURCE_LINE = re.compile(
    r'", line \d++(?:, in \S++)?\r?\n([ |]{4,}+)(?:[^\n]*+\n\1(?= ))*+(?P<code>[^\n]*+)\Z'
)
_STRING = r""" "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' """
_OUTSIDE_STRINGS = re.compile(rf"""(?: [^"'\#] | {_STRING} )*+""", re.VERBOSE)
_TOKEN = re.compile(
    rf"""
    (?: (?<=[\w)\]])\[ | (?<=\.get)\( | (?<=\.pop)\( | (?<=getenv)\( ) (?= (?P<key>["'][A-Za-z_-]++["']) )
  | (?P<unclear> "{{3}} | '{{3}} )
  | (?P<string> {_STRING} )
  | (?P<word> \w++ )
  | [ \t.,:=+*/%|()\[\]{{}}-]
    """,
    re.VERBOSE,
)
_NO_VARIABLE = re.compile(r"\d{4}|(?=\w{8})\w*?\d\w*?[A-Za-z]")


def is_code(before: str) -> bool:
    """Whether what follows this text is in a source line, and in none of its strings or comments."""
    line = _SOURCE_LINE.search(before)
    return bool(line and _OUTSIDE_STRINGS.fullmatch(line["code"]))


def literals(text: str, start: int, limit: int) -> list[tuple[int, int]] | None:
    """Returns the literals of the expression at `start`, less lookup keys. None if it may not be code."""
    found, depth, at = [], 0, start
    while at < limit and text[at] not in ("\r\n" if depth else "\r\n,)]}"):
        token = _TOKEN.match(text, at, limit)
        if not token or token["unclear"]:
            return None
        at = token.end() + len(token["key"] or "")
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token["string"]:
            found.append((token.start() + 1, at - 1))
        elif token["word"] and _NO_VARIABLE.match(token[0]) and not text.startswith(("(", "."), at):
            found.append(token.span())
    return None if depth or (at == limit < len(text)) else found
