"""Benchmarks of the history of runs."""
