"""A run as it is stored: masked, and cut to size."""

import json
from typing import Any

from queues.messages.decode import decode
from queues.messages.headlines import headline
from queues.messages.mask import MASK, Mask
from queues.messages.render import compact, one_line
from queues.model.run import JobType, Run, StoredRun

PREVIEW_CHARS, RESULT_CHARS, ERROR_CHARS, NAME_CHARS = 600, 200, 300, 200

_to_json = json.JSONEncoder(ensure_ascii=False, default=str, separators=(",", ":")).encode


def stored_run(run: Run, job_type: JobType, mask: Mask) -> StoredRun:
    """Masks all parts of a run together, so that a secret of its data is also hidden in its error."""
    if run.whole_data is not None and run.error is None and run.result is None:
        # Only an error or a result quotes the data, and masking all of it is costly.
        run = run._replace(whole_data=None)
    try:
        data, result = _text(run.data), _text(run.result)
        parts = (run.type, run.id, data, result, run.error)
        text = "\n".join(filter(None, (*parts, _text(run.whole_data))))
        if mask.may_hide(text.lower().encode(errors="backslashreplace")):
            parts = _masked(run, mask)
    except (ValueError, TypeError, RecursionError):
        parts = (job_type.name, run.id, MASK, None, run.error and MASK)
    name, id, data, result, error = parts
    if name != job_type.name:
        # Its type stands for many names, and Find should know this one.
        data = f"{name} {data or ''}"
    return StoredRun(
        job_type.id,
        one_line(id, NAME_CHARS),
        run.outcome,
        run.ended_at - (run.run_seconds or 0),
        run.ended_at,
        run.run_seconds,
        run.wait_seconds,
        run.worker and one_line(mask.keys_in(run.worker[: 2 * NAME_CHARS]), NAME_CHARS),
        one_line(headline(error), ERROR_CHARS) if error and error.strip() else None,
        data and one_line(data, PREVIEW_CHARS),
        result and one_line(result, RESULT_CHARS),
    )


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else _to_json(value)


def _masked(run: Run, mask: Mask) -> tuple[str, str, str | None, str | None, str | None]:
    fields = {
        "job_name": run.type,
        "job_id": run.id,
        "data": run.data,
        "result": run.result,
        "error": run.error,
        "whole_data": run.whole_data,
    }
    body = json.dumps(fields, default=str).encode()
    shown = mask.apply(decode(body)).value
    if not isinstance(shown, dict) or shown.keys() != fields.keys():
        raise ValueError("it is too large or too deep to be masked part by part")
    name, data, result, error = (
        each if each is None or isinstance(each, str) else compact(each, 2 * PREVIEW_CHARS)
        for each in map(shown.get, ("job_name", "data", "result", "error"))
    )
    id = mask.id(run.id.encode(errors="backslashreplace"), body).decode(errors="replace")
    return mask.keys_in(name or ""), id, data, result, error
