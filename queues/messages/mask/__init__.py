"""Hiding secrets. Whatever is shown, searched or grouped has passed through here."""

from queues.messages.mask.mask import NO_MASK, Mask
from queues.messages.mask.redaction import MASK

__all__ = ["MASK", "NO_MASK", "Mask"]
