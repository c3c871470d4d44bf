"""Selecting, breaking down and exporting messages. Nothing here writes to Redis."""
