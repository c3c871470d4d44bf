"""Messages with a secret planted under a masked name, in many formats, with copies and in layers."""

import base64
import gzip
import html
import json
import pickle
import shlex
import string
import zlib
from dataclasses import dataclass
from urllib.parse import quote, quote_plus, urlencode

import msgpack

from tests.messages.bodies import dumped

NAMES = ["password", "DB_PASSWORD", "passwordhash", "secretkey", "accessToken", "X-Api-Key", "private_key"]
JOINTS = ["", "&", "<", ";", " ", '"', "'", "\\", "/", "@", ",", "=", "ë", "%41", "+", ")", "+ ", ": "]


def b64(data):
    return base64.b64encode(data if isinstance(data, bytes) else data.encode()).decode()


def php(text):
    return f's:{len(text.encode())}:"{text}";'


IN_VALUES = {
    "field": lambda n, s: {n: s},
    "object": lambda n, s: {n: {"current": [s]}},
    "pair": lambda n, s: [[n, s]],
    "flat headers": lambda n, s: ["Host", "shop", n, s, "Accept", "*/*"],
    "basic": lambda n, s: ["Host", "shop", "Authorization", f"Basic {b64('ann:' + s)}"],
    "name and value": lambda n, s: [{"name": n, "value": s}],
    "parameter": lambda n, s: {"ParameterKey": n, "ParameterValue": s},
    "JSON Patch": lambda n, s: [{"op": "replace", "path": f"/user/{n}", "value": s}],
    "validator": lambda n, s: {"type": "field", "value": s, "msg": "Invalid value", "path": n},
    "form field": lambda n, s: {"type": n, "value": s},
    "pydantic": lambda n, s: [{"loc": ["body", n], "msg": "Should match '.{20}'" + " too" * 30, "input": s}],
    "input first": lambda n, s: [{"input": s, "loc": [n], "msg": "Too short"}],
    "long name": lambda n, s: {"Name": f"arn:aws:ssm:{'shop/' * 30}{n}/live", "Value": s},
    "long name last": lambda n, s: {"Value": s, "Name": f"arn:aws:ssm:{'shop/' * 30}{n}"},
    "arguments": lambda n, s: ["mysqldump", f"--{n}", s, "shop"],
    "URL as a key": lambda n, s: {f"redis://app:{quote(s, safe='')}@db/0": "down"},
}
IN_TEXT = {
    **{f"{name} as JSON": lambda n, s, v=v: f"sent {json.dumps(v(n, s))}" for name, v in IN_VALUES.items()},
    **{f"{name} as repr": lambda n, s, v=v: f"sent {v(n, s)!r}" for name, v in IN_VALUES.items()},
    "value first": lambda n, s: f"sent {json.dumps({'value': s, 'name': n})}",
    "indented": lambda n, s: "sent " + json.dumps({"name": n, "value": s}, indent=2),
    "tuples": lambda n, s: repr([(n.encode(), s.encode())]),
    "call": lambda n, s: f"Login(user='ann', {n}={s!r})",
    "setter": lambda n, s: f"set_{n}({s!r})",
    "setting": lambda n, s: f"user=ann\n{n}={s}\nport=1",
    "connection string": lambda n, s: f"Server=db;{n}={s};Pooling=true",
    "form": lambda n, s: urlencode({"a": 1, f"user[{n}]": s, "b": 2}),
    "bare form": lambda n, s: f"a=1&user[{n}]={s}",
    "query": lambda n, s: f"GET /a?{urlencode({n: s})} failed",
    "query in a query": lambda n, s: "/login?" + urlencode({"next": "/a?" + urlencode({n: s})}),
    "multipart": lambda n, s: f'--b\r\nContent-Disposition: form-data; name="{n}"\r\n\r\n{s}\r\n--b--',
    "header": lambda n, s: f"GET / HTTP/1.1\r\n{n}: {s}\r\nHost: shop",
    "curl": lambda n, s: shlex.join(["curl", "-H", f"{n}: {s}", "shop"]),
    "command": lambda n, s: shlex.join(["mysqldump", f"--{n}", s, "shop"]),
    "Ruby": lambda n, s: f"{{:{n}=>{json.dumps(s)}}}",
    "print_r": lambda n, s: f"Array\n(\n    [{n}] => {s}\n)",
    "var_dump": lambda n, s: f'array(1) {{\n  ["{n}"]=>\n  string({len(s)}) "{s}"\n}}',
    "serialize": lambda n, s: f"a:1:{{{php(n)}{php(s)}}}",
    "XML": lambda n, s: f'<a><{n} type="text">{html.escape(s)}</{n}></a>',
    "CDATA": lambda n, s: f"<x:{n}><![CDATA[{s}]]></x:{n}>",
    "XML attribute": lambda n, s: f'<add key="{n}" value="{html.escape(s)}"/>',
    "XML entry": lambda n, s: f'<entry key="{n}">{html.escape(s)}</entry>',
    "plist": lambda n, s: f"<key>{n}</key>\n<string>{html.escape(s)}</string>",
    "YAML block": lambda n, s: f"db:\n  {n}: |\n    first\n\n    {s}\n  port: 1",
    "YAML list": lambda n, s: f"{n}:\n- first\n- {s}\nport: 1",
    "YAML pair": lambda n, s: f"env:\n- name: {n}\n  value: {s}",
    "YAML arguments": lambda n, s: f"args:\n- --{n}\n- {s}\n- shop",
    "pydantic's text": lambda n, s: (
        f"1 error\n{n}\n  Too short [type=short, input_value={s!r}, input_type=str]"
    ),
    "input": lambda n, s: f'<input value="{html.escape(s)}" class="wide" autocomplete="{n}">',
    "SQL": lambda n, s: f"ALTER USER a WITH {n} '" + s.replace("'", "''") + "'",
    "SQL without a name": lambda n, s: "CREATE USER a IDENTIFIED BY " + "'" + s.replace("'", "''") + "'",
    "duplicate": lambda n, s: f"Duplicate entry '{s}' for key 'users.{n}'",
    "bold value": lambda n, s: f"Your new {n} is <b>{html.escape(s)}</b>",
    "bold name": lambda n, s: f"**{n}**: {s}",
    "table": lambda n, s: f"<tr><th>{n}</th><td>{html.escape(s)}</td></tr>",
    "source line": lambda n, s: f'  File "a.py", line 3, in f\n    {n} = env.get("KEY", {s!r})\nOSError',
    "TOML": lambda n, s: f"{n} = '''\n{s}\n'''",
    "PEM": lambda n, s: f"bad {n}=-----BEGIN KEY-----\nMIIE\n{s}\n-----END KEY-----",
}
COPIES = [
    str,
    quote,
    quote_plus,
    json.dumps,
    html.escape,
    lambda s: repr(s.encode()),
    lambda s: quote(quote(json.dumps(s))),
    lambda s: b64(f"as {s}"),
    lambda s: b64(gzip.compress(dumped([s]), mtime=0)),
]
FIELD_LAYERS = [
    lambda value: value,
    lambda value: value,
    json.dumps,
    lambda value: b64(dumped([value])),
    lambda value: f"payload {b64(zlib.compress(dumped(value)))} refused",
    lambda value: b64(gzip.compress(dumped(value), mtime=0)),
    lambda value: quote(json.dumps(value)),
]
WRITERS = [
    dumped,
    dumped,
    lambda value: json.dumps(value, ensure_ascii=False).replace("/", "\\/").encode(),
    lambda value: dumped(value)[:-1],
    lambda value: dumped(json.dumps(value)),
    msgpack.packb,
    lambda value: msgpack.packb(value) + b"\xc1",
    lambda value: pickle.dumps(value, 4),
]
BODY_LAYERS = [bytes, bytes, bytes, zlib.compress, base64.b64encode, base64.encodebytes]


@dataclass(frozen=True)
class Planted:
    carrier: str
    body: bytes
    parts: tuple[str, str]
    """The secret's letters and digits, before and after the character that may be taken for its end."""

    @property
    def traces(self):
        """Each part as it is, and as it stands anywhere in base64."""
        shifted = [b64(part[skip:][:6]) for part in self.parts for skip in range(3)]
        return [*self.parts, *shifted]


def planted(random, carrier):
    parts = tuple("".join(random.choices(string.ascii_letters, k=7)) + str(digit) for digit in (4, 7))
    secret = random.choice(JOINTS).join(parts)
    held = (IN_VALUES | IN_TEXT)[carrier](random.choice(NAMES), secret)
    copy = random.choice(COPIES)(secret)
    if carrier in IN_TEXT and random.random() < 0.25:
        body = f"refused {copy}\n{held}".encode()
    else:
        value = {"id": copy, "type": copy, "error": f"refused {copy} twice", "seen": {copy: 1}}
        body = random.choice(WRITERS)(value | {"user": random.choice(FIELD_LAYERS)(held)})
    return Planted(carrier, random.choice(BODY_LAYERS)(body), parts)


CARRIERS = [*IN_VALUES, *IN_TEXT]
