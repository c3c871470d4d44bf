"""The rules of Fugit, which sidekiq-cron uses: a cron pattern or an English phrase, then perhaps a zone."""

import re

from queues.layouts.schedulers.timing import LONGEST_PATTERN, Cron, cron_of, zone_named

_EVERY = re.compile(r"every (?:(\d+) )?(second|minute|hour)s?")
_STEPS = {"second": ("{} * * * * *", 60), "minute": ("{} * * * *", 60), "hour": ("0 {} * * *", 24)}
_DAILY = re.compile(
    r"every (day|weekday|(?:mon|tues|wednes|thurs|fri|satur|sun)day)(?: at (\d\d?)(?::(\d\d))? ?(am|pm)?)?"
)
_DAYS = {"day": "*", "weekday": "1-5"}


def parse_rule(rule: str) -> tuple[Cron | None, str | None]:
    """Returns the pattern and the zone's name. Of the phrases, only the plainest give a pattern."""
    if len(rule) > LONGEST_PATTERN:
        return None, None
    rest, _, last = rule.strip().rpartition(" ")
    zone = last if last[:1].isupper() and zone_named(last) else None
    text = rest.removesuffix(" in").removesuffix(" on") if zone else rule.strip()
    return cron_of(_pattern_of(text.lower()) or text), zone


def _pattern_of(phrase: str) -> str | None:
    if found := _EVERY.fullmatch(phrase):
        (form, most), step = _STEPS[found[2]], int(found[1] or 1)
        return form.format("*" if step == 1 else f"*/{step}") if step < most else None
    if found := _DAILY.fullmatch(phrase.replace("at noon", "at 12").replace("at midnight", "at 0")):
        hour = int(found[2] or 0)
        if found[4] and hour == 12:
            # Fugit's versions disagree on what 12 am and 12 pm are.
            return None
        return f"{int(found[3] or 0)} {hour + 12 * (found[4] == 'pm')} * * {_DAYS.get(found[1], found[1])}"
    return None
