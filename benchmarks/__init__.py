"""Measurements of a real qdeck on a real Redis, against the targets in docs/performance.md."""
