"""Answers that all open tabs share until the next sample, so that fifty cost what one does."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from flask import Flask, current_app, g, request

from queues.errors import Unreachable
from queues.model.sample import Sample
from queues.web.context import overview

MOST_ANSWERS = 100
LONGEST_WAIT = 10


@dataclass
class _Cache:
    samples: list[Sample] = field(default_factory=list)
    answers: dict[object, Future[str]] = field(default_factory=dict)


def install(app: Flask) -> None:
    app.extensions["shared"] = _Cache()


def shared(make: Callable[[], str]) -> str:
    """For an answer that depends only on the address and the role. An action brings a new sample."""
    samples, cache = list(overview().samples.values()), current_app.extensions["shared"]
    if list(map(id, samples)) != list(map(id, cache.samples)) or len(cache.answers) >= MOST_ANSWERS:
        cache = current_app.extensions["shared"] = _Cache(samples)
    key = (request.script_root, request.full_path, request.headers.get("HX-Target"), g.person.role)
    mine: Future[str] = Future()
    answer: Future[str] = cache.answers.setdefault(key, mine)
    if answer is mine:
        try:
            mine.set_result(make())
        except BaseException as failure:
            # Those who wait share the failure, or each in turn would wait out a Redis that hangs.
            del cache.answers[key]
            mine.set_exception(failure)
            raise
    if not wait([answer], LONGEST_WAIT).done:
        raise Unreachable("Redis is slow to answer. qdeck keeps trying.")
    return answer.result()
