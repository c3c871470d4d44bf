"""The tree of jobs that a job waits for, or that wait for it."""

from dataclasses import asdict

from pydantic import BaseModel, Field

from queues.browse.flows import FlowNode, flow_of
from queues.config.values import Strict
from queues.model.queue import State
from queues.web.api.base import api
from queues.web.context import deck


class FlowQuery(Strict):
    ref: str = Field(description="Of any job of the flow.")


class ChildCountsSchema(BaseModel):
    total: int
    pending: int = Field(description="Those that it waits for, among them the failed, gone and stuck.")
    failed: int
    gone: int
    stuck: int = Field(description="They are parents that can never run.")
    failed_parent: int = Field(description="They have failed, with failParentOnFailure.")
    ignored: int = Field(description="They have failed, and the parent goes on without them.")
    is_lower_bound: bool = Field(description="More may have failed, be gone or be stuck.")


class FlowJobSchema(BaseModel):
    id: str
    name: str | None
    queue: str | None
    state: State | None
    ref: str | None
    error: str | None
    gone: bool
    asked_for: bool
    waits_for_children: bool
    summary: str | None
    counts: ChildCountsSchema | None
    parent: int | None = Field(description="Its parent's index in `jobs`.")
    children_not_shown: int


class FlowSchema(BaseModel):
    jobs: list[FlowJobSchema] = Field(description="Each before its children. Empty for a job in no flow.")


@api.route("GET", "/flow")
def flow(query: FlowQuery) -> FlowSchema:
    """The flow that a job is in, from its top, with failed children first."""
    jobs: list[FlowJobSchema] = []
    if top := flow_of(deck().catalog, deck().cipher.ref(query.ref)):
        _add(jobs, top, None)
    return FlowSchema(jobs=jobs)


def _add(jobs: list[FlowJobSchema], node: FlowNode, parent: int | None) -> None:
    index = len(jobs)
    jobs.append(
        FlowJobSchema(
            id=node.id,
            name=node.name,
            queue=node.queue.name if node.queue else None,
            state=node.ref.state if node.ref else None,
            ref=deck().cipher.ref_token(node.ref) if node.ref else None,
            error=node.error,
            gone=node.is_gone,
            asked_for=node.is_asked_for,
            waits_for_children=node.waits_for_children,
            summary=node.summary,
            counts=ChildCountsSchema(**asdict(node.counts)) if node.counts else None,
            parent=parent,
            children_not_shown=node.not_shown,
        )
    )
    for child in node.children:
        _add(jobs, child, index)
