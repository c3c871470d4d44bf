"""Evaluating the rules on gone workers and held jobs, for the running jobs that no queue's figures show."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf

from queues import phrases
from queues.alerts.conditions import ConditionState, HeldAbove, WorkerGone
from queues.alerts.evaluator import Evaluation
from queues.alerts.rulebook import Rulebook
from queues.alerts.rules import Rule
from queues.alerts.type_evaluator import Followed
from queues.messages.render import one_line
from queues.model.queue import State
from queues.model.run import NO_TYPE
from queues.model.sample import QueueStats, Sample
from queues.model.worker import HEARD_FOR, MOST_JOBS, RunningJob, Worker
from queues.store.alerts import unqueued_id
from queues.store.run_sources import HeardWorkers

QUICK_RESTART = 30
"""Seconds. A worker that is replaced so soon is missing from its queue too briefly for an alert there."""
LONGEST_NAME = 120
_UNLISTED = "the worker is no longer listed as gone"


def add_workers(
    found: dict[str, list[Evaluation]],
    heard: Mapping[str, HeardWorkers],
    sample: Sample,
    rules: Rulebook,
    followed: Followed,
) -> None:
    """Adds the evaluations that are followed, and those that are broken. Each worker has its own."""
    fresh = {layout: each.workers for layout, each in heard.items() if sample.at - each.at <= HEARD_FOR}
    evaluations: dict[tuple[str, str], Evaluation] = {}
    for layout, workers in fresh.items():
        for each in _of_layout(layout, workers, sample, rules):
            place = (each.stats.id if each.stats else unqueued_id(layout), each.rule.key)
            evaluations.setdefault(place, each)
    for subject, keys in followed.items():
        for key in keys:
            rule = rules.get(key)
            if rule and rule.worker_name and (subject, key) not in evaluations:
                evaluations[subject, key] = _ended(sample.by_id.get(subject), rule, fresh)
    for (subject, _), each in evaluations.items():
        found.setdefault(subject, []).append(each)


def _of_layout(
    layout: str, workers: Sequence[Worker], sample: Sample, rules: Rulebook
) -> Iterator[Evaluation]:
    busy = [each for each in workers if each.held]
    queues = [each for each in sample.of_layout(layout) if State.WAITING in each.counts] if busy else []
    for worker in busy:
        served = [each for each in queues if not worker.queues or each.name in worker.queues]
        if worker.alive is not False:
            yield from _held(worker, served, rules, sample.at)
        elif _is_uncounted(worker, workers) and (rule := _mildest(WorkerGone.key, served, rules)):
            stats = served[0] if len(served) == 1 else None
            yield Evaluation(stats, rule.for_type(worker.name), ConditionState.BROKEN, _death(worker))


def _is_uncounted(gone: Worker, workers: Sequence[Worker]) -> bool:
    """Tells whether any of its jobs is left out of the queues' counts of stranded jobs."""
    placed = sum(job.queue is not None for job in gone.jobs)
    if len(gone.queues or ()) != 1 and placed < min(gone.held, MOST_JOBS):
        return True
    namesakes = (each for each in workers if (each.prefix, each.name) == (gone.prefix, gone.name))
    return any(0 < (each.started_at or -inf) - (gone.moved_at or inf) <= QUICK_RESTART for each in namesakes)


def _held(worker: Worker, served: Sequence[QueueStats], rules: Rulebook, now: float) -> Iterator[Evaluation]:
    """Most frameworks' queues do not show for how long a job has run."""
    longest = {job.queue: job for job in reversed(worker.jobs) if job.since}
    for name, job in longest.items():
        queues, seconds = [each for each in served if name in (None, each.name)], now - (job.since or now)
        rule = _mildest(HeldAbove.key, queues, rules)
        stats = queues[0] if len(queues) == 1 else None
        is_told = stats and stats.trend and (stats.trend.held or 0) >= seconds
        if rule and seconds > rule.warm_up and not is_told:
            times = f"{phrases.duration(seconds)}, limit {phrases.duration(rule.warm_up)}"
            text = f"the worker {one_line(worker.name, LONGEST_NAME)} has run {_named(job)} for {times}"
            yield Evaluation(stats, rule.for_type(worker.name), ConditionState.BROKEN, text)


def _mildest(topic: str, queues: Sequence[QueueStats], rules: Rulebook) -> Rule | None:
    """Of the rules of the queues that a job may be from, returns the one with the highest limit."""
    own = (rule for stats in queues for rule in rules.rules_for(stats) if rule.topics == {topic})
    return max(own, key=lambda rule: rule.warm_up, default=None)


def _ended(stats: QueueStats | None, rule: Rule, fresh: Mapping[str, Sequence[Worker]]) -> Evaluation:
    """Nothing shows that a dead worker's jobs were run again, so its alert is withdrawn and not resolved."""
    if rule.topics == {WorkerGone.key}:
        return Evaluation(stats, rule, ConditionState.UNKNOWN, "", _UNLISTED)
    namesakes = (each for own in fresh.values() for each in own if each.name == rule.type_name)
    is_unknown = any(each.alive and each.held and not each.jobs for each in namesakes)
    return Evaluation(stats, rule, ConditionState.UNKNOWN if is_unknown else ConditionState.CLEAR, "")


def _death(worker: Worker) -> str:
    jobs = f"{worker.held:,} job{'s' * (worker.held > 1)}"
    if worker.jobs:
        first = _named(worker.jobs[0])
        jobs = first if worker.held == 1 else f"{first} and {worker.held - 1:,} more"
    return f"the worker {one_line(worker.name, LONGEST_NAME)} died while it ran {jobs}"


def _named(job: RunningJob) -> str:
    return phrases.job_type(one_line(job.type or NO_TYPE, LONGEST_NAME))
