"""What the dashboard said, against what happened."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from statistics import fmean, median

from benchmarks.report import Figure, Section
from benchmarks.shop.night import SECONDS, Night
from benchmarks.shop.scenes import Scene
from queues.monitor.table import ROWS

STANDING = 400
"""Seconds at the end, over which rates are compared. qdeck's are those of the minute before each answer."""


def sections(night: Night, seed: int) -> Iterator[Section]:
    incidents = [each for each in night.scenes if each.onset is not None]
    named = {name for each in incidents for name in _names(each)}
    missed = [each for each in incidents if not any(alert["queue"] in _names(each) for alert in night.alerts)]
    false = [f"{each['queue']}: {each['summary']}" for each in night.alerts if each["queue"] not in named]
    wrong = [f"{each.queue.key}: {said}" for each in incidents if (said := _wrong_cause(night, each))]
    queues = {each.queue.key for each in night.scenes}
    yield Section(
        f"Shop, seed {seed}: {len(queues)} queues, {len(incidents)} model-labelled incidents",
        [
            Figure("kinds of incident", len({each.kind for each in incidents}), "", at_least=15),
            _count("incidents missed", [f"{each.queue.key} ({each.kind})" for each in missed]),
            _count("pages for healthy queues or other keys", false),
            _count("incidents with no notice of the right cause", wrong),
            _count("ends learnt wrongly", [*_wrong_ends(night)]),
            Figure("ends learnt", _learnt(night), "%", note="of the queues that were consumed"),
            _delay(night, [each for each in incidents if each.grows]),
            _error(night),
            Figure("healthy queues shown as a warning", _warned(night), "% of the time"),
            Figure("other keys still listed", len(night.answers[-1][1].keys() - queues), "keys"),
            Figure("commands for 60,000 other keys", night.other_commands, "/s", at_most=200),
            *filter(None, [night.longest]),
        ],
    )


def _count(name: str, cases: list[str]) -> Figure:
    return Figure(name, len(cases), "", at_most=0, note="\n".join(cases[:12]))


def _names(scene: Scene) -> set[str]:
    key = scene.queue.key
    return {key, "jobs:tenant:*"} if fnmatchcase(key, "jobs:tenant:*") else {key}


def _wrong_cause(night: Night, scene: Scene) -> str | None:
    """By the first notice about it."""
    notices = (each for each in night.notices.split("\n\n") if each.partition(" on ")[0] in _names(scene))
    said = next(notices, "no notice")
    return None if re.search(scene.cause, said) else said.partition("\n")[0]


def _wrong_ends(night: Night) -> Iterator[str]:
    for scene in night.scenes:
        said = {queues.get(scene.queue.key, {}).get("pop") for _, queues in night.answers}
        if scene.queue.pop and said - {None, scene.queue.pop}:
            yield scene.queue.key


def _learnt(night: Night) -> float:
    consumed = [each.queue for each in night.scenes if each.queue.pop and each.departures.times]
    return 100 * fmean(night.answers[-1][1].get(each.key, {}).get("pop") == each.pop for each in consumed)


def _delay(night: Night, growing: list[Scene]) -> Figure:
    delays = {}
    for scene in growing:
        seen = (
            at for at, queues in night.answers if at >= scene.onset and _stands_out(queues, scene.queue.key)
        )
        delays[scene.queue.key] = next(seen, SECONDS) - scene.onset
    slowest = max(delays, key=delays.__getitem__)
    note = f"{slowest}; median {median(delays.values()):.0f} s"
    return Figure("longest time to a warning on the first page", delays[slowest], "s", at_most=90, note=note)


def _stands_out(queues: dict[str, dict], name: str) -> bool:
    if name not in queues or queues[name]["health"]["level"] not in ("warning", "critical"):
        return False
    rows = list(dict.fromkeys(each["family"] or each["name"] for each in queues.values()))
    return rows.index(queues[name]["family"] or name) < ROWS


def _error(night: Night) -> Figure:
    """Of the figures that were given as exact throughout, where 5 messages a second or more moved."""
    late, errors = [each for each in night.answers if each[0] > SECONDS - STANDING], {}
    for scene in night.scenes:
        said = [queues.get(scene.queue.key) for _, queues in late]
        if all(
            each and each["in_per_minute"] is not None and not each["flow_is_lower_bound"] for each in said
        ):
            for name, ledger in (("in_per_minute", scene.arrivals), ("out_per_minute", scene.departures)):
                true = fmean(ledger.per_minute(at - 60, at) for at, _ in late)
                if true >= 300:
                    errors[f"{scene.queue.key} {name}"] = abs(fmean(each[name] for each in said) / true - 1)
    worst = max(errors, key=errors.__getitem__)
    note = f"{worst}; median {100 * median(errors.values()):.2f}% of {len(errors)}"
    return Figure("largest error of in or out", 100 * errors[worst], "%", at_most=2, note=note)


def _warned(night: Night) -> float:
    healthy = [each.queue.key for each in night.scenes if each.onset is None and each.kind != "tenant"]
    levels = [
        queues[key]["health"]["level"] for _, queues in night.answers for key in healthy if key in queues
    ]
    return 100 * levels.count("warning") / len(levels)
