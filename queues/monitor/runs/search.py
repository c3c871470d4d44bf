"""Listing and searching single runs. They are masked as they are stored, so no secret can be found."""

import json
import re
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from queues import phrases
from queues.messages.fields import field
from queues.messages.render import one_line
from queues.messages.search import FIELD_AND_VALUE, Text
from queues.model.run import JobType, RunOutcome, StoredRun
from queues.monitor.runs.scope import RunScope
from queues.store.runs import MOST_RUNS, RunQuery, RunRecords

MOST_FOUND = 20
MOST_SIFTED = 2000
"""A search by field reads so many of the runs that hold its value, for one page."""


class RunsQuery(BaseModel):
    queue: str | None = Field(None, description="By default all queues.")
    server: str | None = None
    layout: str | None = None
    type: Annotated[str, Field(max_length=1000)] | None = Field(None, description="A job type's whole name.")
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
    types = [each for each in scope.types if asked.type in (None, each.name)]
    before = (cursor.at, cursor.number) if cursor else None
    query = RunQuery([each.id for each in types], asked.outcome, before=before)
    text = _as_stored(asked.match or "")
    pair = FIELD_AND_VALUE.fullmatch(text)
    value = pair[2].strip('"') if pair else text
    named = [each.id for each in types if text.casefold() in each.name.casefold()]
    most = MOST_SIFTED if pair else asked.limit + 1
    read = records.latest(replace(query, text=value, named=named), most)
    kept = [run for run in read if _has_field(run, pair[1], value, text)] if pair else read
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


def _has_field(run: StoredRun, path: str, value: str, typed: str) -> bool:
    """Data that was cut, or is not JSON, is searched for the field's last name beside the value."""
    texts = [each for each in (run.preview, run.result, run.error, run.id) if each]
    try:
        found = field(json.loads(run.preview or ""), path)
    except (ValueError, RecursionError):
        name = re.escape(path.rpartition(".")[2])
        beside = re.compile(rf"""(?i)\b{name}["']? ?[:=] ?["']?{re.escape(value)}(?![\w.-])""")
        return any(beside.search(each) for each in texts)
    if found is None:
        return any(typed.lower() in each.lower() for each in texts)
    return (found if isinstance(found, str) else json.dumps(found)).lower() == value.lower()


def _listed(runs: list[StoredRun], scope: RunScope) -> list[ListedRun]:
    types = {each.id: each for each in scope.types}
    return [ListedRun(run, types[run.type_id], scope.server_of(types[run.type_id])) for run in runs]
