import base64
import gzip
import json
import os
import pickle
import tracemalloc
import zlib
from contextlib import suppress

import msgpack
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from queues.errors import Problem
from queues.messages.decode import MAX_DECODED_BYTES, decode
from queues.messages.edit import Draft
from queues.messages.render import compact, show
from tests.messages.bodies import DEFAULT_MASK, WITH_SECRETS, all_shown, content_of, dumped

VALUE = {"id": 9007199254740993, "tags": [], "to": "Zoë"}
JSON = dumped(VALUE)


@pytest.mark.parametrize(
    ("body", "layers"),
    [
        (JSON, ()),
        (dumped(JSON.decode()), ("string",)),
        (msgpack.packb(VALUE), ("msgpack",)),
        (gzip.compress(JSON, mtime=0), ("gzip",)),
        (zlib.compress(JSON), ("zlib",)),
        (base64.encodebytes(JSON), ("base64",)),
        (base64.b64encode(zlib.compress(msgpack.packb(VALUE))), ("base64", "zlib", "msgpack")),
    ],
)
def test_layers_come_off_and_the_value_stays_exact(body, layers):
    decoded = decode(body)
    assert decoded.layers == layers
    assert compact(decoded.value) == '{"id": 9007199254740993, "tags": [], "to": "Zoë"}'


def test_json_in_a_field_is_opened():
    assert decode(dumped({"a": '{"b": "c"}'})).value == {"a": {"b": "c"}}


@pytest.mark.parametrize(
    "text", ["order-1234567890", "x marks it", "(a. b) done.", "call me.", '{"id": 4, "to']
)
def test_text_that_only_looks_encoded_stays_text(text):
    decoded = decode(text.encode())
    assert (decoded.text, decoded.layers) == (text, ())


@pytest.mark.parametrize("in_fields", [False, True])
def test_a_compression_bomb_stays_bounded(in_fields):
    bomb = gzip.compress(b"a" * 40_000_000)
    body = dumped([base64.b64encode(bomb).decode()] * 20) if in_fields else bomb
    tracemalloc.start()
    decoded = decode(body)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * MAX_DECODED_BYTES
    assert decoded.cut is not in_fields


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_is_shown_as_data_and_never_loaded(tmp_path, protocol):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "loaded"),)

    decoded = decode(pickle.dumps(MakesAFolder(), protocol))
    assert (decoded.layers, decoded.text) == (
        ("pickle",),
        json.dumps({"posix.mkdir": [str(tmp_path / "loaded")]}),
    )
    assert not (tmp_path / "loaded").exists()


def test_a_traceback_keeps_its_lines():
    trace = "Error: no\n    at send (mail.js:3:9)"
    shown = show(content_of({"error": {"stack": trace}, "backtrace": ["a.rb:1", "b.rb:2"], "to": "a\nb"}))
    assert shown.traces == [("stack", trace), ("backtrace", "a.rb:1\nb.rb:2")]


def test_only_a_number_named_as_a_time_gets_a_date():
    shown = show(content_of({"failed_at": 1700000000, "sentAt": 1700000000000, "id": 1700000000, "ts": 3}))
    assert [each.note for each in shown.tokens if each.kind == "number"] == [
        "2023-11-14 22:13:20 UTC"
    ] * 2 + [""] * 2


_words = st.sampled_from(
    ["error", "password", "user", "name", "value", "ts", "\ud800", "eyJhIjoxfQ==", '"', "[1]"]
)
_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | _words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_words, inner, max_size=3),
    max_leaves=8,
)


@st.composite
def _bodies(draw):
    samples = st.sampled_from([body for body in WITH_SECRETS.values() if len(body) < 1000])
    body = draw(st.binary() | samples | _values.map(dumped) | _values.map(pickle.dumps))
    for wrap in draw(st.lists(st.sampled_from([zlib.compress, base64.b64encode, None]), max_size=3)):
        at = draw(st.integers(0, len(body)))
        body = wrap(body) if wrap else body[:at] + draw(st.binary(max_size=2)) + body[at + 1 :]
    return body


@settings(max_examples=300)
@given(_bodies())
@example(pickle.dumps(10**5000))
@example(b"[" * 10_000 + b"]" * 10_000)
@example(b"\x91" * 10_000 + b"\x01")
def test_any_bytes_can_be_shown_as_text_that_can_be_encoded(body):
    content = content_of(body)
    texts = [all_shown(content), content.identity, str(content.time)]
    with suppress(Problem):
        draft = Draft(body, DEFAULT_MASK)
        texts += [draft.text, *draft.diff(draft.text)]
    assert "".join(texts).encode()
