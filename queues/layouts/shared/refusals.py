"""Reasons for refusing an action that more than one layout gives."""

CHANGED = "the job changed while it was being read; try again"
MISSING = "its job data has expired or been deleted"
NOT_A_STREAM = "only a stream's entries can be claimed"
OWN_FORMAT = "the framework keeps more for a job than its bytes; use the application to make one"
RUNNING = "a worker is running them"
