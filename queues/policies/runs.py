"""The name under which deck.py imports `Services`."""

from queues.policies.controller import Services

__all__ = ["Services"]
