"""Flags, environment and file, merged into validated settings."""
