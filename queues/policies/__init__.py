"""Automatic retry and recovery. Policies only read, and place orders."""
