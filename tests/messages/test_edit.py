import base64
import gzip
import json
import pickle
import zlib
from random import Random

import pytest

from queues.errors import Conflict, Invalid
from queues.messages.decode import decode
from queues.messages.edit import Draft
from queues.messages.mask.redaction import MASK
from tests.messages.bodies import DEFAULT_MASK, SECRET, dumped
from tests.messages.carriers import CARRIERS, planted

ANN, BOB = ({"user": name, "token": f"of-{name}", "n": 1} for name in ("ann", "bob"))


def edited(value, change):
    draft = Draft(dumped(value), DEFAULT_MASK)
    return json.loads(draft.body(json.dumps(change(json.loads(draft.text)))))


@pytest.mark.parametrize(
    "wrap",
    [
        bytes,
        gzip.compress,
        zlib.compress,
        base64.b64encode,
        base64.urlsafe_b64encode,
        lambda b: dumped(b.decode()),
    ],
)
def test_an_edit_changes_only_what_was_typed(wrap):
    text = '{"id": 9007199254740993, "x": 1.10, "tags": [], '
    text += '"secret.key": "??????", "in": "{\\"token\\":1}", "to": "old"}'
    original = wrap(text.encode())
    draft = Draft(original, DEFAULT_MASK)
    assert "???" not in draft.text
    after = decode(draft.body(draft.text.replace("old", "new")))
    assert (after.text, after.layers) == (text.replace("old", "new"), decode(original).layers)


@pytest.mark.parametrize(
    "items",
    [
        ["Cookie", "sid=COOKIE111", "Authorization", "Bearer AUTH22222"],
        ["--password", "PASS11111", "--token", "TOK22222"],
        ["X-One", "Bearer AUTH11111", "X-Two", "Bearer AUTH22222"],
        ["ann", {"token": "a"}, "bob", {"token": "b"}],
    ],
)
@pytest.mark.parametrize(
    "change",
    [
        lambda items: items[2:] + items[:2],
        lambda items: items[2:],
        lambda items: [*items[2:], items[0], "retyped"],
        lambda items: ["-v", *items],
    ],
)
def test_a_secret_follows_its_name_in_a_flat_list(items, change):
    assert edited(items, change) == change(items)


def test_a_secret_can_be_retyped():
    assert edited(ANN, lambda shown: shown | {"token": "new"}) == ANN | {"token": "new"}


@pytest.mark.parametrize(
    "change",
    [
        lambda items: items[::-1],
        lambda items: items[1:],
        lambda items: ["first", *items],
        lambda items: [items[0], items[1] | {"n": 2}],
        lambda items: [item | {"n": 2} for item in items],
    ],
)
def test_a_secret_stays_with_its_list_item(change):
    assert edited([ANN, BOB], change) == change([ANN, BOB])


@pytest.mark.parametrize(
    ("value", "change"),
    [
        ([ANN, BOB], lambda items: [item | {"n": 2} for item in items[::-1]]),
        ([ANN, BOB], lambda items: [items[0], items[0] | {"n": 2}]),
        ([{"token": "a"}, {"token": "b"}], lambda items: items[1:]),
        ([{"token": "a"}, {"token": "b"}, 1], lambda items: [*items[1:], 2]),
        (ANN, lambda shown: shown | {"token": MASK + "x"}),
        (ANN, lambda shown: {"renamed": MASK}),
        ({"token": SECRET, "error": f"no {SECRET}"}, lambda shown: shown | {"token": "new"}),
        ({"token": SECRET, "seen": {SECRET: 1}}, lambda shown: {"seen": shown["seen"]}),
        ({"token": SECRET, "seen": {SECRET: 1}}, lambda shown: shown | {"seen": {MASK + "x": 1}}),
        (["--password", "a"], lambda shown: ["--token", MASK]),
        (["--password", "a", "--token", "b"], lambda shown: ["--token", MASK, "--token", MASK]),
        ({"name": "password", "value": "a"}, lambda shown: shown | {"name": "token"}),
        (["password", "a"], lambda shown: ["plain", MASK]),
        ({"name": "password", "value": "a"}, lambda shown: shown | {"name": "plain"}),
    ],
)
def test_an_edit_that_would_misplace_uncover_or_write_the_mask_is_refused(value, change):
    with pytest.raises(Invalid, match="mask"):
        edited(value, change)


def test_the_mask_is_not_written_into_plain_text():
    draft = Draft(b"token=abc", DEFAULT_MASK)
    with pytest.raises(Invalid, match="mask"):
        draft.body(draft.text + "&n=1")


@pytest.mark.parametrize("body", [b"\xff\xfe", pickle.dumps({}, 0), gzip.compress(b"a", mtime=0) * 2])
def test_what_an_edit_could_not_keep_is_not_offered(body):
    with pytest.raises(Conflict):
        Draft(body, DEFAULT_MASK)


def test_an_edit_keeps_every_planted_secret_and_its_copies_and_shows_none():
    random, edits = Random(3), 0
    for carrier in CARRIERS * 6:
        plant = planted(random, carrier)
        original = decode(plant.body, embedded=False)
        if not original.structured or original.text is None:
            continue
        draft = Draft(plant.body, DEFAULT_MASK)
        typed = json.dumps({"added": "yes"} | json.loads(draft.text))
        assert decode(draft.body(typed), embedded=False).value == {"added": "yes"} | original.value
        shown = "\n".join([draft.text, *draft.diff(typed)])
        assert [trace for trace in plant.traces if trace in shown] == []
        edits += 1
    assert edits > 100


def test_a_value_under_a_masked_key_can_be_edited():
    value = {"redis://app:one@db": 1, "redis://app:two@db": 2}
    assert edited(value, lambda shown: dict.fromkeys(shown, 3)) == dict.fromkeys(value, 3)


def test_the_diff_does_not_confirm_a_guess():
    draft = Draft(dumped({"token": SECRET}), DEFAULT_MASK)
    assert f'+  "guess": "{SECRET}",' in draft.diff(json.dumps({"guess": SECRET, "token": MASK}))


def test_a_new_value_for_a_secret_is_a_change():
    draft = Draft(dumped({"token": SECRET}), DEFAULT_MASK)
    assert '+  "token": "another"' in draft.diff('{"token": "another"}')
