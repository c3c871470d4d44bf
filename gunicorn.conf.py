"""gunicorn reads this by itself, so `gunicorn app:app` runs as `qdeck serve` does."""

from queues.web.server import options_from_environment

globals().update(options_from_environment())
