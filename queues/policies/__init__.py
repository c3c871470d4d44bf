"""Automatic retry and recovery. Policies only read, and make requests."""
