"""The export format: JSON Lines, one message each, exact for any bytes."""

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from math import isinf
from typing import Annotated, Literal, Self

from pydantic import Field, StrictFloat, StrictInt, ValidationError, model_validator

from queues.config.values import AnyCase, Strict, explain

MAX_LINE_BYTES = 64_000_000
LEFT_TO_RIGHT = "left-to-right"
_FORM = 'Each line is one JSON object, as {"body": "text"}'
STRING = r'"(?:[^"\\]++|\\.)*+"?'
_TOKEN = re.compile(rf"{STRING}|[\[{{,]")
_MOST_TOKENS = 6100
_Pairs = Annotated[list[str], Field(min_length=2, max_length=3000)]


@dataclass(frozen=True, slots=True)
class ExportLine:
    body: bytes
    score: str | None = None
    left_to_right: bool = False
    """It was exported from a list whose consuming end was unknown."""
    fields: Sequence[bytes] | None = None
    """A stream entry's names and values in turn, in place of a body."""
    assumed_oldest: str | None = None
    """It was exported from a dead list of unknown order, beginning at this end: "left" or "right"."""

    @property
    def size(self) -> int:
        return len(self.body) + sum(map(len, self.fields or ()))


class _Fields(Strict):
    body: str | None = None
    body_base64: str | None = None
    fields: _Pairs | None = None
    fields_base64: _Pairs | None = None
    score: StrictInt | StrictFloat | Literal["inf", "-inf"] | None = None
    order: Literal["left-to-right"] | None = None
    assumed_oldest: Annotated[Literal["left", "right"], AnyCase] | None = None

    @model_validator(mode="after")
    def _have_one_body(self) -> Self:
        if (
            sum(each is not None for each in (self.body, self.body_base64, self.fields, self.fields_base64))
            != 1
        ):
            raise ValueError("give exactly one of `body` and `body_base64`, or for a stream `fields`")
        if len(self.fields or self.fields_base64 or ()) % 2:
            raise ValueError("fields: should hold names and values in turn")
        return self


def write_line(line: ExportLine) -> bytes:
    name, parts = ("body", [line.body]) if line.fields is None else ("fields", line.fields)
    try:
        texts = [part.decode() for part in parts]
    except UnicodeDecodeError:
        name, texts = f"{name}_base64", [base64.b64encode(part).decode() for part in parts]
    fields: dict[str, object] = {name: texts[0] if line.fields is None else texts}
    if line.score is not None:
        fields["score"] = str(score) if isinf(score := float(line.score)) else score
    if line.left_to_right:
        fields["order"] = LEFT_TO_RIGHT
    if line.assumed_oldest:
        fields["assumed_oldest"] = line.assumed_oldest
    return json.dumps(fields).encode() + b"\n"


def parse_line(text: str) -> ExportLine:
    """Raises ValueError with the cause."""
    # Parsed, a line of very many small values would take 30 times its size.
    if next(islice(_TOKEN.finditer(text), _MOST_TOKENS, None), None):
        raise ValueError(f"holds more values than a message can. {_FORM}")
    try:
        return _line(_Fields.model_validate_json(text.encode()))
    except ValidationError as error:
        raise ValueError(f"{explain(error).replace(' at line 1 ', ' at ')}. {_FORM}") from None


def from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError("body_base64: is not base64") from None


def _line(fields: _Fields) -> ExportLine:
    if fields.fields or fields.fields_base64:
        parts = [*map(str.encode, fields.fields or ()), *map(from_base64, fields.fields_base64 or ())]
        return ExportLine(b"", fields=parts)
    body = from_base64(fields.body_base64 or "") if fields.body is None else fields.body.encode()
    score = None if fields.score is None else str(fields.score)
    if score and (score == "nan" or len(score) > 40):
        raise ValueError("score: is not a number that Redis can hold")
    return ExportLine(body, score, fields.order is not None, assumed_oldest=fields.assumed_oldest)
