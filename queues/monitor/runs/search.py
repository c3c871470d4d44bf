"""Listing and searching single runs. They are masked as they are stored, so no secret can be found."""

import fnmatch
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from queues import phrases
from queues.messages.fields import field
from queues.messages.render import one_line
from queues.messages.search import FIELD_AND_VALUE, Text
from queues.model.run import JobType, RunOutcome, StoredRun
from queues.monitor.runs.scope import RunScope
from queues.store.runs import MOST_RUNS, RunQuery, RunRecords, in_any_case

MOST_FOUND = 20
MOST_SIFTED = 2000
"""A search by field reads so many of the runs that hold its name beside its value, for one page."""


class RunsQuery(BaseModel):
    queue: str | None = Field(None, description="By default all queues.")
    server: str | None = None
    layout: str | None = None
    type: Annotated[str, Field(max_length=1000)] | None = Field(
        None, description="A job type's name, or a glob."
    )
    outcome: RunOutcome | None = None
    match: Text | None = Field(
        None, description="Text in the id, type, data, result, error or worker, in any case; or `path=value`."
    )
    cursor: str | None = None
    limit: int = Field(50, ge=1, le=1000)


@dataclass(frozen=True)
class RunCursor:
    """The last run of a page."""

    at: float
    number: int


class ListedRun(NamedTuple):
    run: StoredRun
    type: JobType
    server: str


@dataclass(frozen=True)
class RunPage:
    runs: list[ListedRun]
    cursor: RunCursor | None


@dataclass(frozen=True)
class FoundRuns:
    runs: list[ListedRun]
    """Those with exactly that id come first, and then the newest."""
    more: bool
    oldest: float | None
    """When the oldest of all kept runs began."""
    reach: str
    """Says how far back runs go."""


def list_runs(records: RunRecords, scope: RunScope, asked: RunsQuery, cursor: RunCursor | None) -> RunPage:
    types = _named(scope.types, asked.type)
    before = (cursor.at, cursor.number) if cursor else None
    query = RunQuery([each.id for each in types], asked.outcome, before=before)
    text = _as_stored(asked.match or "")
    pair = FIELD_AND_VALUE.fullmatch(text)
    value = pair[2].strip('"') if pair else text
    named = [each.id for each in types if text.casefold() in each.name.casefold()]
    most = MOST_SIFTED if pair else asked.limit + 1
    pattern = name_beside_value(pair[1], value) if pair else None
    read = records.latest(replace(query, text=value, named=named, pattern=pattern), most)
    kept = [run for run in read if _has_field(run, pair[1], value)] if pair else read
    last = None
    if len(kept) > asked.limit:
        last = kept[asked.limit - 1]
    elif len(read) == most:
        last = read[-1]
    return RunPage(_listed(kept[: asked.limit], scope), last and RunCursor(last.at, last.number or 0))


def find_runs(records: RunRecords, scope: RunScope, text: str, kept_for: float) -> FoundRuns:
    ids = [each.id for each in scope.types]
    exact = _listed(records.latest(RunQuery(ids, id=_as_stored(text)), MOST_FOUND + 1), scope)
    page = list_runs(records, scope, RunsQuery.model_construct(match=text, limit=MOST_FOUND), None)
    runs = exact + [each for each in page.runs if each not in exact]
    count, oldest = records.extent(ids)
    more = len(runs) > MOST_FOUND or page.cursor is not None
    return FoundRuns(runs[:MOST_FOUND], more, oldest, _reach(count, oldest, kept_for))


def _named(types: list[JobType], name: str | None) -> list[JobType]:
    """A name may hold a star of its own, so it is a glob only if no type has it."""
    if name is None:
        return types
    exact = [each for each in types if each.name == name]
    return exact or [each for each in types if fnmatch.fnmatchcase(each.name, name)]


def _reach(count: int, oldest: float | None, kept_for: float) -> str:
    if not kept_for:
        return "Single runs are not kept, since keep_runs is 0."
    if oldest is None:
        return "No single runs are recorded."
    text = f"Runs go back to {phrases.utc(oldest)}, and are kept for {phrases.setting(kept_for)}."
    # The limit is shared out evenly, so a full store holds a little less than it.
    if count >= 0.9 * MOST_RUNS:
        text += f" The busiest types go back less far, since a server keeps {MOST_RUNS:,} runs."
    return text


def _as_stored(text: str) -> str:
    return one_line(text, len(text))


def name_beside_value(path: str, value: str) -> str:
    """Returns a pattern for a field's last name beside its value. An index stands for any item of a list."""
    name = path.rpartition(".")[2]
    item = r"[\[,]|" if name.isdecimal() else ""
    return rf"""({item}(^|\W){in_any_case(name)}["']? ?[:=]) ?["']?{in_any_case(value)}(?![\w-]|\.\w)"""


def _has_field(run: StoredRun, path: str, value: str) -> bool:
    """The data's own field decides. Without one, the path may begin at any depth of data or result."""
    data = _parsed(run.preview)
    if (found := field(data, path)) is not None:
        return _is_value(found, value)
    if isinstance(data, str):
        # It was cut, or is not JSON, so the name beside the value is all that can be asked for.
        return True
    return any(
        f"{path}={value}".lower() in each.lower()
        if isinstance(each, str)
        else _is_value(field(each, path), value)
        for each in _parts([{"data": data, "result": _parsed(run.result)}, run.error, run.id])
    )


def _parsed(text: str | None) -> Any:
    try:
        return text and json.loads(text)
    except (ValueError, RecursionError):
        return text


def _parts(values: list[Any]) -> Iterator[Any]:
    """Yields some JSON values, and all that they hold."""
    while values:
        yield (value := values.pop())
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value


def _is_value(found: Any, value: str) -> bool:
    return (
        found is not None
        and (found if isinstance(found, str) else json.dumps(found)).lower() == value.lower()
    )


def _listed(runs: list[StoredRun], scope: RunScope) -> list[ListedRun]:
    types = {each.id: each for each in scope.types}
    return [ListedRun(run, types[run.type_id], scope.server_of(types[run.type_id])) for run in runs]
