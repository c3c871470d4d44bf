import json
import pickle
from collections import OrderedDict
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from queues.messages.decode import decode
from queues.messages.mask import Mask
from queues.messages.pickles import CYCLE, NotAPickle, TooLarge, read_pickle
from queues.messages.render import compact

SECRET = "hunter2-Xk91"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


@dataclass
class Login:
    user: str
    password: str


class AccessToken(str):
    pass


@given(JSON, st.integers(2, 5))
def test_plain_data_reads_as_it_was(value, protocol):
    assert read_pickle(pickle.dumps(value, protocol)) == value


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (datetime(2026, 1, 2, 3, 4, 5, 6), "2026-01-02T03:04:05.000006"),
        (datetime(2026, 1, 2, tzinfo=UTC), "2026-01-02T00:00:00+00:00"),
        (date(2026, 1, 2), "2026-01-02"),
        (UUID(int=1), str(UUID(int=1))),
        (Decimal("1.10"), "1.10"),
        ({1}, [1]),
        ([b"text", b"\xff\xfe"], ["text", "//4="]),
        (OrderedDict(a=(1, 2)), {"a": [1, 2]}),
        ({1: "a", "1": "b", (1, 2): "c"}, {"1": "a", "1 1": "b", "[1, 2]": "c"}),
        (Login("ann", "x"), {f"{__name__}.Login": {"user": "ann", "password": "x"}}),
        pytest.param(2**20_000, hex(2**20_000), id="long"),
    ],
)
def test_usual_types_are_readable(value, shown, protocol):
    assert read_pickle(pickle.dumps(value, protocol)) == shown


def test_nothing_is_called(tmp_path):
    data = b"cos\nmkdir\n(V%b\ntR." % bytes(tmp_path / "made")
    assert read_pickle(data) == {"os.mkdir": [str(tmp_path / "made")]}
    assert not (tmp_path / "made").exists()


def test_a_cycle_is_named():
    loop = [1]
    loop.append(loop)
    assert read_pickle(pickle.dumps(loop)) == [1, CYCLE]


def test_what_is_too_long_too_deep_or_repeats_itself_too_often_is_refused():
    doubled = ["x"]
    for _ in range(40):
        doubled = [doubled, doubled]
    deep = b"\x80\x04]" + b"\x85" * 50_000 + b"."
    for data in (
        pickle.dumps(list(range(200_000))),
        pickle.dumps("x" * 2_000_000),
        pickle.dumps(doubled),
        deep,
    ):
        with pytest.raises(TooLarge):
            read_pickle(data)


@given(st.data())
def test_a_damaged_pickle_is_read_or_refused(data):
    whole = bytearray(pickle.dumps([Login("a", "b"), {"k": datetime(2026, 1, 2)}, UUID(int=1), {1}], 4))
    for _ in range(data.draw(st.integers(1, 4))):
        whole[data.draw(st.integers(0, len(whole) - 1))] = data.draw(st.integers(0, 255))
    try:
        json.dumps(read_pickle(bytes(whole)))
    except (NotAPickle, TooLarge):
        return


@pytest.mark.parametrize(
    "value",
    [
        Login("ann", SECRET),
        AccessToken(SECRET),
        [SECRET, {"password": SECRET}],
        {b"password": SECRET.encode()},
        {("password", 1): SECRET},
        [("Authorization", SECRET)],
        {"value": SECRET, "name": "token"},
        {"inner": pickle.dumps({"password": SECRET})},
        {"inner": b"\xff\x00password=" + SECRET.encode()},
    ],
)
def test_masking_finds_a_secret_in_what_is_shown(value):
    plain = decode(json.dumps(read_pickle(pickle.dumps(value))).encode())
    masked = Mask(["password", "token", "authorization"]).apply(plain)
    assert masked is not plain and SECRET not in compact(masked.value)


UNREADABLE = {
    "Python 2 instance": b"(i__main__\nJob\np0\n(dp1\nS'name'\np2\nS'mail'\np3\nsb.",
    "repeats": pickle.dumps(["mail", *["x" * 5000] * 50]),
    "long": pickle.dumps({"job": "mail", "ids": list(range(200_000))}),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_pickle_that_cannot_be_read_whole_shows_its_first_values(name):
    shown = Mask(["password"]).apply(decode(UNREADABLE[name]))
    assert shown.cut and "mail" in json.loads(shown.text)


@pytest.mark.parametrize("ids", [0, 200_000])
def test_a_short_secret_is_hidden_where_it_stands_before_its_name(ids):
    body = pickle.dumps({"a": "pw1", "password": "pw1", "ids": list(range(ids))})
    assert "pw1" in decode(body).text and "pw1" not in Mask(["password"]).apply(decode(body)).text


def test_a_lone_surrogate_in_a_pickle_is_shown_as_its_escape():
    assert decode(pickle.dumps(["a\udcffb"])).text == '["a\\udcffb"]'


def test_python_2s_ordered_dict_shows_its_pairs():
    body = b"ccollections\nOrderedDict\n((l(lS'to'\naS'ann'\naatR."
    assert json.loads(decode(body).text) == {"collections.OrderedDict": [[["to", "ann"]]]}


def test_a_long_text_in_another_script_is_read_whole():
    assert not decode(pickle.dumps({"text": "队" * 260_000})).cut
