"""What templates use to show numbers, times and links."""

import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import humanize
from flask import Flask, g, url_for
from markupsafe import Markup, escape
from werkzeug.local import LocalProxy

from queues import phrases
from queues.alerts.evaluator import SERVER
from queues.alerts.rules import state_of_rule, worker_of_rule
from queues.layouts import layout_for_shape, layout_of
from queues.messages import render
from queues.messages.endings import ending_of
from queues.model.keys import digest
from queues.model.queue import Queue, State
from queues.model.sample import QueueStats, Sample
from queues.monitor import cell_text
from queues.monitor.health import sentences
from queues.monitor.vitals import is_short_of_memory, memory_words
from queues.operations import wording
from queues.web.chart import JOB_PANELS, chart_panels
from queues.web.context import deck, has_role, may_act, overview
from queues.web.sparkline import sparkline


def install(app: Flask) -> None:
    @cache
    def version(filename: str) -> str:
        return digest(Path(app.static_folder or "", filename).read_bytes())[:8]

    @app.url_defaults
    def version_assets(endpoint: str, values: dict[str, Any]) -> None:
        if endpoint == "static":
            values["v"] = version(values["filename"])

    cipher, mask = app.extensions["deck"].cipher, app.extensions["deck"].catalog.mask
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals |= {
        "settings": LocalProxy(lambda: deck().settings),
        "chart_panels": chart_panels(),
        "job_chart_panels": JOB_PANELS,
        "has_role": has_role,
        "may_act": may_act,
        "latest": overview,
        "layout_for_shape": layout_for_shape,
        "layout_of": layout_of,
        "names": names,
        "now": app.extensions["deck"].clock.now,
        "queue_url": queue_url,
    }
    app.jinja_env.filters |= {
        "number": "{:,}".format,
        "age": phrases.age,
        "change": phrases.change,
        "counted": phrases.counted,
        "flow": cell_text.flow_text,
        "unmeasured_flow": cell_text.unmeasured_flow,
        "memory_warning": memory_warning,
        "per_minute": phrases.per_minute,
        "time_to_drain": cell_text.time_to_drain,
        "sentence": lambda text: text[:1].upper() + text[1:],
        "as_sentences": sentences,
        "with_code": with_code,
        "state_of_rule": state_of_rule,
        "worker_of_rule": worker_of_rule,
        "sparkline": sparkline,
        "duration": phrases.duration,
        "run_time": phrases.run_time,
        "setting": phrases.setting,
        "share": phrases.share,
        "ending": ending_of,
        "key": mask.key,
        "keys_masked": mask.keys_in,
        "one_line": render.one_line,
        "outcome": lambda operation: mask.keys_in(wording.outcome(operation)),
        "label": wording.label,
        "chosen": lambda filter: mask.summary(wording.chosen(filter)),
        "untimed": wording.untimed,
        "returns": wording.returns,
        "ref": cipher.ref_token,
        "encrypted": cipher.encrypt,
        "dom_name": cipher.name,
        "size": lambda size: humanize.naturalsize(size).replace("Bytes", "B").replace("Byte", "B"),
        "token": cipher.token,
        "utc": utc,
        "when": when,
        "digest": lambda text: digest(text.encode()),
    }


def names(queue: Queue | QueueStats) -> dict[str, str]:
    """The query that names a queue. It stays right if a namesake appears later."""
    server = {"server": queue.server} if len(deck().catalog.clients) > 1 else {}
    return {"queue": queue.name, **server, "layout": queue.layout}


def queue_url(queue: Queue | QueueStats, state: State | None = None, **more: Any) -> str:
    """An overview has hundreds of these, and url_for would be a third of its time."""
    query = names(queue) | {"state": state} | more
    return f"{_queue_page()}?{urlencode({name: value for name, value in query.items() if value is not None})}"


def _queue_page() -> str:
    if "queue_page" not in g:
        g.queue_page = url_for("queue.page")
    return str(g.queue_page)


def memory_warning(sample: Sample) -> str | None:
    """Returns the words that follow a server's name while its memory alert is open."""
    if "memory" not in sample.firing_alerts.get(SERVER, ()) or not (vitals := sample.vitals):
        return None
    if is_short_of_memory(vitals, deck().settings.memory_alert):
        return f"is short of memory: it uses {memory_words(vitals)}"
    return f"was short of memory, and now uses {memory_words(vitals)}"


def with_code(text: str) -> Markup:
    """Sets as code the names of job types, which a sentence has between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def when(moment: float) -> Markup:
    """Relative to qdeck's own clock, so that a browser's clock and zone change nothing."""
    ahead, exact = moment - deck().clock.now(), datetime.fromtimestamp(moment, UTC)
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        exact.isoformat(timespec="seconds"), phrases.utc(moment), phrases.relative(ahead)
    )


def utc(moment: float) -> Markup:
    exact = datetime.fromtimestamp(moment, UTC)
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        exact.isoformat(timespec="seconds"),
        phrases.relative(moment - deck().clock.now()),
        f"{exact:%b %d %H:%M:%S} UTC",
    )
