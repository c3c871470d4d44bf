"""Watching the schedules that add jobs."""
