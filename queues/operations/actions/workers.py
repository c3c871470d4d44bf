"""Actions on workers."""

from queues.operations.actions.base import Action

ACTIONS: tuple[Action, ...] = ()
