"""Job types and their runs."""

from typing import Self

from pydantic import BaseModel, Field

from queues.cursors import Cipher
from queues.model.histogram import Histogram
from queues.model.run import RunOutcome
from queues.monitor.runs.rates import RunPoint
from queues.monitor.runs.report import RunChart
from queues.monitor.runs.search import ListedRun, RunPage
from queues.monitor.runs.table import JobRow, JobTable


class PercentilesSchema(BaseModel):
    """Seconds, within 3% of the true values. They are null where no run was timed."""

    p50: float | None
    p95: float | None
    p99: float | None

    @classmethod
    def of(cls, histogram: Histogram) -> Self:
        return cls(p50=histogram.percentile(50), p95=histogram.percentile(95), p99=histogram.percentile(99))


class JobTypeSchema(BaseModel):
    id: int
    server: str
    layout: str
    queue: str | None = Field(description="Null where the framework does not say on which queue a job ran.")
    type: str | None
    runs: int = Field(description="All attempts, also those whose outcome is unknown.")
    succeeded: int | None
    failed: int | None = Field(description="Last attempts that failed.")
    retried: int | None = Field(description="Attempts that another follows.")
    failure_share: float | None = Field(description="Failed and retried, of the runs with a known outcome.")
    runs_per_minute: float | None = Field(description="Over the part of the range that is recorded.")
    run_seconds: PercentilesSchema
    wait_seconds: PercentilesSchema
    is_lower_bound: bool = Field(description="Runs of this range may have been missed.")
    trouble: str | None = Field(description="Says so if the type has an alert, is failing or is much slower.")

    @classmethod
    def of(cls, row: JobRow) -> Self:
        figures, known = row.figures, row.has_outcomes
        return cls(
            id=row.type.id,
            server=row.server,
            layout=row.type.layout,
            queue=row.type.queue,
            type=row.type.name or None,
            runs=figures.runs,
            succeeded=figures.succeeded if known else None,
            failed=figures.failed if known else None,
            retried=figures.retried if known else None,
            failure_share=row.failure_share,
            runs_per_minute=row.per_minute,
            run_seconds=PercentilesSchema.of(figures.run_time),
            wait_seconds=PercentilesSchema.of(figures.wait),
            is_lower_bound=row.is_lower_bound,
            trouble=row.harm.words if row.harm else None,
        )


class JobTypesSchema(BaseModel):
    types: list[JobTypeSchema] = Field(description="Those with figures in the range, worst first.")
    start: float
    end: float
    notes: list[str] = Field(description="What is not recorded, and where there are gaps.")

    @classmethod
    def of(cls, table: JobTable) -> Self:
        types = list(map(JobTypeSchema.of, table.rows))
        return cls(types=types, start=table.start, end=table.end, notes=list(map(str, table.notes)))


class RunPointSchema(BaseModel):
    at: int
    runs_per_minute: float | None = Field(None, description="Null where nothing is recorded.")
    failures_per_minute: float | None = None
    run_p50: float | None = None
    run_p95: float | None = None
    wait_p50: float | None = None
    wait_p95: float | None = None
    is_lower_bound: bool = False

    @classmethod
    def of(cls, point: RunPoint, has_outcomes: bool) -> Self:
        if (figures := point.figures) is None:
            return cls.model_validate({"at": point.at})
        known = figures.judged or (has_outcomes and not figures.unknown)
        return cls(
            at=point.at,
            runs_per_minute=figures.runs / point.minutes,
            failures_per_minute=(figures.failed + figures.retried) / point.minutes if known else None,
            run_p50=figures.run_time.percentile(50),
            run_p95=figures.run_time.percentile(95),
            wait_p50=figures.wait.percentile(50),
            wait_p95=figures.wait.percentile(95),
            is_lower_bound=point.is_lower_bound,
        )


class JobHistorySchema(BaseModel):
    start: float
    end: float
    step: int
    points: list[RunPointSchema] = Field(description="Oldest first, one for each step.")

    @classmethod
    def of(cls, chart: RunChart) -> Self:
        has_outcomes = any(each.figures and each.figures.judged for each in chart.points)
        points = [RunPointSchema.of(each, has_outcomes) for each in chart.points]
        return cls(start=chart.start, end=chart.end, step=chart.step, points=points)


class RunSchema(BaseModel):
    id: str
    type: str | None
    type_id: int
    server: str
    layout: str
    queue: str | None
    outcome: RunOutcome
    started_at: float | None
    ended_at: float
    run_seconds: float | None
    wait_seconds: float | None
    worker: str | None
    error: str | None
    preview: str | None = Field(description="The start of the job's data, masked.")
    result: str | None

    @classmethod
    def of(cls, listed: ListedRun) -> Self:
        run, job_type = listed.run, listed.type
        place = {"server": listed.server, "layout": job_type.layout, "queue": job_type.queue}
        derived = {"type": job_type.name or None, "started_at": run.started_at}
        return cls.model_validate(run._asdict() | place | derived)


class RunsSchema(BaseModel):
    runs: list[RunSchema] = Field(description="Newest first.")
    cursor: str | None = Field(description="Null at the end. With `path=value`, a page may be short before.")

    @classmethod
    def of(cls, page: RunPage, cipher: Cipher) -> Self:
        cursor = cipher.token(page.cursor) if page.cursor else None
        return cls(runs=list(map(RunSchema.of, page.runs)), cursor=cursor)
