"""Bodies as producers write them, and all that an operator is shown of one."""

import base64
import gzip
import json
import pickle
import zlib

import msgpack

from queues.config.schema import Settings
from queues.messages.causes import Keep, symptom_of
from queues.messages.content import Content
from queues.messages.mask.mask import Mask
from queues.messages.render import preview, show
from queues.model.queue import Queue, State

DEFAULT_MASK = Mask(Settings.model_fields["mask"].default)
SECRET = "hunter2xyzzy"


def dumped(value):
    return json.dumps(value).encode()


def content_of(body, mask=DEFAULT_MASK, **queue):
    body = body if isinstance(body, bytes) else dumped(body)
    return Content(body, None, Queue("default", "plain", "mail", {}, **queue), State.DEAD, mask)


def cause_of(content, by=None):
    """The name of its narrowest variant."""
    symptom = symptom_of(content, by)
    return symptom.cause_name(Keep.TEXT * len(symptom.parsed.variables))


def all_shown(content):
    texts = [preview(content), cause_of(content), cause_of(content, "user"), cause_of(content, "password")]
    for form in ("json", "text", "hex"):
        shown = show(content, form)
        texts.append("".join(token.text + token.note for token in shown.tokens))
        texts += [name + trace for name, trace in shown.traces]
    return "\n".join(texts)


_LOGIN = {"password": SECRET, "n": 1}
_JSON = dumped(_LOGIN)
ENCODED_SECRET = base64.b64encode(_JSON).decode()[16:32]

WITH_SECRETS = {
    "nested": dumped({"user": {"logins": [{"accessToken": SECRET}]}}),
    "escaped name": _JSON.replace(b"pass", b"p\\u0061ss"),
    "repeated name": _JSON.replace(b'"n": 1', b'"password": null'),
    "header pair": dumped({"headers": [["Authorization", SECRET]]}),
    "name and value": dumped({"env": [{"name": "DB_PASSWORD", "value": SECRET}]}),
    "embedded": dumped({"user": _JSON.decode()}),
    "embedded base64": dumped({"user": base64.b64encode(_JSON).decode()}),
    "embedded broken base64": dumped({"user": base64.b64encode(_JSON[:-2]).decode()}),
    "embedded pickle": dumped({"user": base64.b64encode(gzip.compress(pickle.dumps(_LOGIN))).decode()}),
    "in a string": dumped(_JSON.decode()),
    "gzip": gzip.compress(_JSON),
    "broken gzip": gzip.compress(_JSON)[:-6],
    "base64 of zlib": base64.b64encode(zlib.compress(_JSON)),
    "msgpack": msgpack.packb(_LOGIN),
    "broken msgpack": msgpack.packb(_LOGIN)[:-1],
    "broken JSON": _JSON[:-10],
    "broken JSON around base64": b'{"user": "' + base64.b64encode(_JSON),
    "oversize": dumped(_LOGIN | {"pad": "." * 2_100_000}),
    "oversize base64": base64.b64encode(dumped(_LOGIN | {"pad": "." * 2_100_000})),
    **{f"pickle {protocol}": pickle.dumps(_LOGIN, protocol) for protocol in (0, 1, 2, 5)},
    "error": dumped({"error": f"refused: token={SECRET}"}),
    "error pair": dumped({"error": ["password", SECRET]}),
    "traceback": dumped({"error": f"Error: no redis://app:p@{SECRET}@db/0\n    at open (a.js:1:1)"}),
    "query": f"user=a&api_key={SECRET}&n=1".encode(),
    "cookies": f"GET /\r\nCookie: theme=dark; sid={SECRET}\r\n".encode(),
    "phrase": f"user: a\ndb_password: my own {SECRET}\n".encode(),
    "aligned": f"password{' ' * 30}= {SECRET}".encode(),
    "XML": f"<password>my {SECRET}</password>".encode(),
    "UTF-16": _JSON.decode().encode("utf-16"),
    "UTF-16 with no mark": _JSON.decode().encode("utf-16-le"),
    "protobuf": b"\n\x08password\x12\x0c" + SECRET.encode(),
    "msgpack in msgpack": msgpack.packb({"user": msgpack.packb(_LOGIN)}),
    "pickle in pickle": pickle.dumps([pickle.dumps(_LOGIN)]),
    "recalled in a pickle": pickle.dumps({"old": SECRET, "password": SECRET}),
    "value first in a pickle": pickle.dumps({"value": SECRET, "name": "password"}),
    "named late in a pickle": pickle.dumps([SECRET, *range(6000), _LOGIN]),
    "by position in a pickle": pickle.dumps(("reset_password", ("ann", 7, SECRET))),
    "named in bytes in a pickle": pickle.dumps([b"\xff a long way to a password", SECRET]),
    "too large a pickle": pickle.dumps([_LOGIN, "." * 1_600_000]),
    "old class in a pickle": b"(iapp\nLogin\n(dS'password'\nS'%b'\nsb." % SECRET.encode(),
    "copy of a repeated name": dumped({"error": SECRET, "password": SECRET})[:-1] + b', "password": ""}',
    "URL in a repeated name": b'{"a": "redis://u:%s@h", "a": 1}' % SECRET.encode(),
    "URL as PHP writes it": b'{"a": "redis:\\/\\/u:%s@h"}' % SECRET.encode(),
    "URL in broken JSON": b'{"a": "redis:\\/\\/u:a%20' + SECRET.encode() + b"@h",
    "private key": f"-----BEGIN EC PRIVATE KEY-----\n{SECRET}\n-----END EC PRIVATE KEY-----".encode(),
    "bearer in bytes": b"\xff Bearer " + SECRET.encode(),
}
