"""All queues share these. A queue's own key is its name, which may be anything."""

PREFIX = b"arq:"
JOB, RUNNING, RESULT, TRIES = b"arq:job:", b"arq:in-progress:", b"arq:result:", b"arq:retry:"
ABORTS = b"arq:abort"
HEALTH = b":health-check"
"""After the queue's name."""
