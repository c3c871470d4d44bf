import io
from math import inf
from random import Random

import pytest

from queues.errors import EndUnknown, Invalid
from queues.messages.files import MessageFile
from queues.model.queue import State
from tests.support.operations import MAIL, act, finished

ODD = [
    b"",
    b"\xff\xfe\x00",
    b"a",
    b"a",
    b"\r\n",
    "\ufeffZoë\u2028".encode(),
    b'{"id":9007199254740993,"t":[]}',
]
BODIES = ODD + [b'{"n": %d}' % n if n % 2 else Random(n).randbytes(20) for n in range(10_000 - len(ODD))]
UNKNOWN_END = MAIL.replace('pop = "right"', "").replace('dead_oldest = "right"', "")
ENDS = {"right": MAIL, "left": MAIL.replace("right", "left"), "unknown": UNKNOWN_END}


def exported(deck, state="waiting", limit=None):
    selection = deck.select(deck.catalog.examined(deck.catalog.find("mail")), State(state))
    return b"".join(deck.export(selection, limit, "tester"))


def imported(deck, file, state="waiting"):
    asked = deck.operations.upload(MessageFile(io.BytesIO(file)), {"queue": "mail", "state": state})
    return finished(deck, deck.operations.start(asked, "tester"))


@pytest.mark.parametrize(("state", "key"), [("waiting", "mail"), ("dead", "mail:dead")])
@pytest.mark.parametrize("end", ENDS)
def test_export_purge_and_import_give_the_same_list(open_deck, r, end, state, key):
    deck = open_deck(ENDS[end])
    r.rpush(key, *BODIES)
    file = exported(deck, state)
    act(deck, "delete", state=state, all=True)
    assert not r.exists(key)
    assert imported(deck, file, state).changed == 10_000
    assert r.lrange(key, 0, -1) == BODIES


def test_a_sorted_set_comes_back_with_its_exact_scores(deck, r):
    scores = [0, inf, -inf, 0.1 + 0.2, 5e-324, 2**53, -1.7976931348623157e308]
    scores += [1.7e9 + n / 7 for n in range(10_000 - len(scores))]
    r.zadd("mail:delayed", dict(zip(BODIES, scores, strict=True)))
    before, file = r.zrange("mail:delayed", 0, -1, withscores=True), exported(deck, "delayed")
    assert act(deck, "delete", state="delayed", all=True).changed == len(before)
    imported(deck, file, "delayed")
    assert r.zrange("mail:delayed", 0, -1, withscores=True) == before


def test_the_api_makes_the_same_round_trip_and_refuses_a_bad_file(serve, r):
    dashboard = serve()
    r.rpush("mail", *BODIES)
    file = dashboard.get("/api/v1/export", queue="mail").content
    purge = dashboard.post("/api/v1/operations", action="delete", queue="mail", state="waiting", all=True)
    dashboard.finished(purge.json()["id"])
    url = f"{dashboard.url}/api/v1/import?queue=mail"
    refusal = dashboard.http.post(url, data=file + b"{\n", timeout=60)
    assert 400 <= refusal.status_code < 500
    assert refusal.json()["error"].startswith("Line 10001: ")
    assert not r.exists("mail")
    dashboard.finished(dashboard.http.post(url, data=file, timeout=60).json()["id"])
    assert r.lrange("mail", 0, -1) == BODIES


def test_a_bad_line_is_named_and_nothing_is_written(deck, r):
    bad = [b'{"body": "cut', b"[]", b"{}", b'{"body": 4}', b'{"bdoy": "a"}', b'{"body_base64": "!"}', b"\xff"]
    bad += [b'{"body": "a", "body_base64": ""}', b'{"body": "a", "score": NaN}', b'{"body": "\\ud800"}']
    for line in bad:
        with pytest.raises(Invalid, match=r"^Line 1502: .*Nothing was imported"):
            imported(deck, b'{"body": "a"}\n' * 1500 + b"\n" + line + b'\n{"body": "b"}\n')
    assert r.dbsize() == 0


def test_a_sorted_set_refuses_a_line_without_a_score(deck, r):
    with pytest.raises(Invalid, match="Line 2: has no `score`"):
        imported(deck, b'{"body": "a", "score": 1}\n{"body": "b"}', "delayed")
    assert r.dbsize() == 0


def test_a_bom_crlf_blank_lines_and_no_last_newline_change_nothing(deck, r):
    imported(deck, b'\xef\xbb\xbf{"body": "a\\r\\n"}\r\n\r\n  \r\n{"body": " b "}')
    assert r.lrange("mail", 0, -1) == [b" b ", b"a\r\n"]


def test_a_file_in_order_of_consumption_needs_the_consuming_end(open_deck):
    with pytest.raises(EndUnknown):
        imported(open_deck(UNKNOWN_END), b'{"body": "a"}')


def test_each_line_of_two_joined_exports_keeps_its_own_direction(deck, r):
    imported(deck, b'{"body": "a", "order": "left-to-right"}\n{"body": "first"}\n{"body": "second"}')
    assert r.lrange("mail", 0, -1) == [b"second", b"first", b"a"]


def test_a_limit_exports_the_next_in_line(deck, r):
    r.lpush("mail", *range(2000))
    assert exported(deck, limit=1001).splitlines() == [b'{"body": "%d"}' % n for n in range(1001)]
