import io
import json
import tracemalloc

import pytest

from queues.errors import Invalid
from queues.messages.files import Format, MessageFile

EXPORT = '{"body": "Zoë"}\n{"body": "b"}\n'


def read(data, format=None):
    file = MessageFile(io.BytesIO(data.encode() if isinstance(data, str) else data), format)
    return [line.body.decode() for line in file], file.format


@pytest.mark.parametrize(
    ("text", "bodies", "format"),
    [
        (EXPORT, ["Zoë", "b"], "export"),
        ('{"score": 1, "body": "a"}', ["a"], "export"),
        ('{"id":1}\n{"id": 2}', ['{"id":1}', '{"id": 2}'], "lines"),
        ('{"order":1}\n{"to":"a","body":"hi"}', ['{"order":1}', '{"to":"a","body":"hi"}'], "lines"),
        ("https://a.example/ë\n\nhttps://b.example\n", ["https://a.example/ë", "https://b.example"], "lines"),
        ("[1,2]\n[3]\n", ["[1,2]", "[3]"], "lines"),
        ("a\n\ufeff\n\ufeffb", ["a", "b"], "lines"),
        ("[null,[1]]", ["null", "[1]"], "json"),
        ("[[1]\n,[2]]", ["[1]", "[2]"], "json"),
        ("[INFO] up", ["[INFO] up"], "lines"),
        (
            '[{"id":9007199254740993,"n":1.10}, "ë", 7]\n',
            ['{"id":9007199254740993,"n":1.10}', "ë", "7"],
            "json",
        ),
        ('\n[\n  {\n    "a": "x  y"\n  },\n  [ 1 ]\n]\n', ['{"a":"x  y"}', "[ 1 ]"], "json"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_first_line_decides_the_format_however_the_file_was_saved(
    text, bodies, format, encoding, newline
):
    assert read(text.replace("\n", newline).encode(encoding)) == (bodies, format)


def test_a_format_that_is_given_is_followed():
    assert read(EXPORT, Format.LINES)[0] == EXPORT.splitlines()
    with pytest.raises(Invalid, match="does not begin with"):
        read(EXPORT, Format.JSON)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"body": "cut\n' + EXPORT, "Line 1: .*format `lines`"),
        ('{"body": "a", "to": "b"}', "Line 1: unknown key 'to'.*format `lines`"),
        ('dy": "a"}\n' + EXPORT, "Line 2: is a line of an export"),
        ('[{"body": "a"}]', "Element 1: is a line of an export"),
        ('```\n{"id": 1}\n```', "Line 2: is JSON, unlike the first line"),
        ('{"id": 1}\n{"id": 2', "Line 2: begins as JSON"),
        ('{\n  "id": 1\n}', "Line 1: begins as JSON"),
        (EXPORT + "oops", "Line 3: "),
        ("[1, 2", "Element 2: is not followed"),
        ('[1, {"a"]', "Element 2: is not valid JSON"),
        ("[1] 2", "Element 1: ends the array"),
        ("[" * 100_000, "Element 1: is not valid JSON"),
        (b"a\nZo\xeb\n", "Line 2: is not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_refused_with_the_place_and_the_cause(text, cause):
    with pytest.raises(Invalid, match=cause):
        read(text)


@pytest.mark.parametrize("join", [json.dumps, lambda bodies: "\n".join(bodies)])
def test_a_file_is_read_whole_across_its_chunks(join):
    bodies = [f"{at}{'x' * 997}" for at in range(6000)]
    assert read(join(bodies))[0] == bodies


@pytest.mark.parametrize("start", ['{"body":[', "[["])
def test_a_line_of_very_many_values_is_refused_without_being_parsed(start):
    data = (start + "[]," * 20_000_000).encode()
    tracemalloc.start()
    try:
        with pytest.raises(Invalid, match=r"more values|limit of 1 MB"):
            read(data)
        assert tracemalloc.get_traced_memory()[1] < 5 * len(data)
    finally:
        tracemalloc.stop()
