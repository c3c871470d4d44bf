"""The search of all queues."""

from flask import Blueprint, render_template, request
from pydantic import BaseModel, Field

from queues.browse.find import SearchCursor, SearchResult
from queues.errors import Invalid
from queues.messages.search import Text
from queues.monitor.runs.search import FoundRuns
from queues.web.context import deck, validated

SLICE = 0.3
MOST_SHOWN = 200

blueprint = Blueprint("find", __name__)


class FindQuery(BaseModel):
    match: Text = Field(description="A job's id, text to contain in any case, or `path=value`.")
    cursor: str | None = None
    as_text: bool = Field(False, description="Read a framework's jobs even if one has this id.")

    def run(self, seconds: float) -> SearchResult:
        search = SearchCursor(self.match, () if self.as_text else None)
        if self.cursor:
            search = deck().cipher.value(SearchCursor, self.cursor, "cursor")
            if search.match != self.match:
                raise Invalid("The cursor belongs to another search.")
        return deck().find(search, seconds)

    def runs(self) -> FoundRuns | None:
        """Only the first page of a search has them."""
        return None if self.cursor else deck().jobs.find(self.match)


@blueprint.get("/find")
def page() -> str:
    if not request.args.get("match", "").strip():
        return render_template("find/page.html", query=None)
    return _render("page")


@blueprint.get("/find/more")
def more() -> str:
    return _render("more")


def _render(name: str) -> str:
    query = validated(FindQuery, request.args)
    values = {"found": query.run(SLICE), "ran": query.runs(), "most": MOST_SHOWN}
    return render_template(f"find/{name}.html", query=query, **values)
