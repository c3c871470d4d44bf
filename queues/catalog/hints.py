"""What a key's name suggests. Only a framework's own names decide anything alone."""

import re

from queues.model.other_keys import Classification, KeyClass
from queues.model.queue import Kind


def _words(words: bytes) -> re.Pattern[bytes]:
    """Any of them as a word of a name, also in the plural or in camelCase."""
    return re.compile(rb"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:(?:%b)s?)(?![a-z])" % words)


QUEUE = _words(
    rb"[a-z]*queued?|m?q|job|task|work|message|msg|outbox|backlog|todo|pending|waiting|ready|due|later|timer"
    rb"|reminder|delay(?:ed)?|deferred|sched(?:ule[dr]?)?|retry|retries|prio|priority|priorities|dead|dlq"
    rb"|deadletter|failed|failure|processing|in[-_]?progress|in[-_]?flight|reserved|unacked|frontier"
)
RATE_LIMITER = _words(rb"rate|rl|(?:rate)?limit(?:er)?|throttle|quota|sliding|window|attempt")
SURELY_A_LIMITER = _words(rb"rl|(?:rate)?limit(?:er)?|throttle")
"""Without the words that also name work, as in exchange_rates or delivery_attempts."""
LAST_SEEN = _words(rb"(?:last)?seen|last|online|presence|heartbeat|active|activity|visit|recent|session")
FEED = _words(rb"feed|timeline|recent(?:ly)?|latest|last|log|history|activity|viewed|trail|capped")
LEADERBOARD = _words(rb"leaderboard|board|(?:high)?score|rank(?:ing)?|top|trending|popular|point|vote")

HORIZON = Classification(KeyClass.BOOKKEEPING, "Laravel Horizon keeps its records of jobs and workers here.")
HORIZON_JOBS = re.compile(rb"(?:recent|pending|completed|silenced|monitored|failed)_jobs$")
"""Under a prefix of the user's choice, these are Horizon's only if their scores are negated times."""

_CHORD = Classification(KeyClass.BOOKKEEPING, "Celery collects the results of a chord here.")
_RQ = Classification(KeyClass.BOOKKEEPING, "RQ keeps the results or executions of a job here.")
_PIDBOX = Classification(KeyClass.BOOKKEEPING, "Celery's workers reply to remote control here.")
_HORIZON_PREFIX = rb"(?:^|[_:{])horizon\}?:"
_HORIZON_SETS = rb"(?:recent_)?%b|masters|supervisors|(?:failed|snapshot):.+" % HORIZON_JOBS.pattern
UNDER_HORIZON = re.compile(_HORIZON_PREFIX)
UNDER_A_FRAMEWORK = re.compile(_HORIZON_PREFIX + rb"|^huey\.")
"""The prefixes that no queue's own key shows."""
_BOOKKEEPING = {
    Kind.LIST: [
        (re.compile(rb"celery-taskset-meta-"), _CHORD),
        (re.compile(_HORIZON_PREFIX + rb"commands:"), HORIZON),
        (re.compile(rb"\.reply\.[^.]+\.pidbox"), _PIDBOX),
    ],
    Kind.ZSET: [
        (re.compile(rb"celery-taskset-meta-"), _CHORD),
        (re.compile(rb"%b(?:%b)\Z" % (_HORIZON_PREFIX, _HORIZON_SETS), re.DOTALL), HORIZON),
        (re.compile(rb"^rq:executions:"), _RQ),
    ],
    Kind.STREAM: [(re.compile(rb"^rq:results:"), _RQ)],
}


def bookkeeping(name: bytes, kind: Kind) -> Classification | None:
    """For a key or a pattern. The keys beside a framework's known queues never get this far."""
    for form, classification in _BOOKKEEPING[kind]:
        if form.search(name):
            return classification
    return None
