"""Keeping query strings out of the server's logs. They hold the sign-in token and what people search for."""

import logging
import re

_QUERY = re.compile(r"\?\S*")
# In gunicorn's access log, these hold a query string without its question mark.
_BARE_QUERIES = ("q", "{query_string}e")


def hide_queries() -> None:
    """A filter holds whichever format or logger class the host has chosen."""
    for name in ("gunicorn.access", "gunicorn.error", "werkzeug"):
        logging.getLogger(name).addFilter(_without_queries)


def _without_queries(record: logging.LogRecord) -> bool:
    if isinstance(record.args, dict):
        # In place, since gunicorn's mapping also answers for the names that it lacks.
        record.args.update({name: _cut(value) for name, value in record.args.items()})
        record.args.update(dict.fromkeys(_BARE_QUERIES, ""))
    elif record.args:
        record.args = tuple(map(_cut, record.args))
    else:
        record.msg = _cut(record.msg)
    return True


def _cut(value: object) -> object:
    return _QUERY.sub("", value) if isinstance(value, str) else value
