"""Answers that all open tabs share until the next sample, so that fifty cost what one does."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from flask import Flask, current_app, g, request

from queues.model.sample import Sample
from queues.web.context import overview

MOST_ANSWERS = 100


@dataclass
class _Answer:
    lock: threading.Lock = field(default_factory=threading.Lock)
    text: str | None = None


@dataclass
class _Cache:
    samples: list[Sample] = field(default_factory=list)
    answers: dict[object, _Answer] = field(default_factory=dict)


def install(app: Flask) -> None:
    app.extensions["shared"] = _Cache()


def shared(make: Callable[[], str]) -> str:
    """For an answer that depends only on the address and the role. An action brings a new sample."""
    samples, cache = list(overview().samples.values()), current_app.extensions["shared"]
    if list(map(id, samples)) != list(map(id, cache.samples)) or len(cache.answers) >= MOST_ANSWERS:
        cache = current_app.extensions["shared"] = _Cache(samples)
    key = (request.script_root, request.full_path, request.headers.get("HX-Target"), g.person.role)
    answer: _Answer = cache.answers.setdefault(key, _Answer())
    with answer.lock:
        if answer.text is None:
            answer.text = make()
        return answer.text
