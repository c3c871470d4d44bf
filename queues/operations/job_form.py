"""What the dialog for a new job shows while somebody types in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from queues.catalog.catalog import Catalog
from queues.errors import Invalid
from queues.model.run import NO_TYPE, OTHER_TYPES
from queues.operations.actions.add_job import adder_of, copy_to_edit
from queues.operations.actions.bodies import check_job_data
from queues.operations.plan import Plan
from queues.store import Store


@dataclass(frozen=True)
class JobForm:
    body: str
    problem: str | None = None
    job_names: Sequence[str] = ()
    """For a new job: the names that the queue has been seen to run."""
    copied_name: str | None = None
    diff: Sequence[str] = ()


def job_form(catalog: Catalog, store: Store, plan: Plan, typed: str | None) -> JobForm:
    """`typed` is None until the dialog has been opened."""
    return _for_a_copy(catalog, plan, typed) if plan.refs else _for_a_new_job(catalog, store, plan, typed)


def _for_a_copy(catalog: Catalog, plan: Plan, typed: str | None) -> JobForm:
    job, draft = copy_to_edit(catalog, plan)
    form = JobForm(draft.text if typed is None else typed, copied_name=catalog.mask.keys_in(job.name))
    try:
        return replace(form, diff=draft.diff(form.body))
    except Invalid as problem:
        return replace(form, problem=str(problem))


def _for_a_new_job(catalog: Catalog, store: Store, plan: Plan, typed: str | None) -> JobForm:
    layout = adder_of(plan.queue)
    types = store.run_figures.types([catalog.clients[plan.queue.server].id], plan.queue.id)
    names = sorted({each.name for each in types} - {NO_TYPE, OTHER_TYPES})
    form = JobForm(layout.empty_data if typed is None else typed, job_names=names)
    try:
        check_job_data(layout, form.body.encode())
    except Invalid as problem:
        return replace(form, problem=str(problem))
    return form
