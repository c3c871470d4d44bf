"""Actions on schedules."""

from queues.operations.actions.base import Action

ACTIONS: tuple[Action, ...] = ()
