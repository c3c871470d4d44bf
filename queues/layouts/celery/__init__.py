"""Celery with the Redis broker."""
