"""What one message says, with its secrets masked."""

from functools import cached_property

from queues.messages import fields
from queues.messages.decode import Decoded, decode
from queues.messages.headlines import headline
from queues.messages.mask.mask import Mask
from queues.model.identity import MessageIdentity
from queues.model.keys import digest
from queues.model.queue import Queue, State
from queues.model.times import unix_time, unix_time_in_any_unit


class Content:
    """Each part is worked out at first use, since a search or a count needs only some."""

    def __init__(self, body: bytes, score: str | None, queue: Queue, state: State, mask: Mask) -> None:
        self.body, self._score, self._queue, self._state, self._mask = body, score, queue, state, mask

    @cached_property
    def _unmasked(self) -> Decoded:
        return decode(self.body)

    @cached_property
    def decoded(self) -> Decoded:
        return self._mask.apply(self._unmasked)

    @property
    def masked(self) -> bool:
        return self.decoded is not self._unmasked

    def masked_id(self, id: bytes) -> bytes:
        """The id under which this body is kept, which may be a copy of a secret in it."""
        return self._mask.id(id, self.body)

    @cached_property
    def error(self) -> str | None:
        """What went wrong, on one line and without the traceback around it."""
        text = fields.error_of(self.decoded.value, self._queue.error_field)
        return headline(text) if text and text.strip() else None

    @property
    def time(self) -> float | None:
        # A dead letter's score is never a priority, so a large one is a time in a finer unit.
        read = unix_time_in_any_unit if self._state is State.DEAD else unix_time
        scored = read(float(self._score)) if self._score else None
        return scored or fields.time_of(self._unmasked.value, self._queue.time_field, self._state)

    @property
    def id(self) -> str | None:
        return fields.text_of(self.decoded.value, fields.ID_FIELDS, self._queue.id_field)

    @property
    def kind(self) -> str | None:
        return fields.text_of(self.decoded.value, fields.KIND_FIELDS)

    @property
    def identity(self) -> MessageIdentity:
        """What the message is known by if it comes back: its id, or else its bytes."""
        id = fields.text_of(self._unmasked.value, fields.ID_FIELDS, self._queue.id_field)
        if id:
            return MessageIdentity.of_id(id.encode(errors="backslashreplace"))
        return MessageIdentity.of_body(self.body)

    @property
    def payload(self) -> str | None:
        """A digest of what the message is about, which outlasts a new id or a noted failure."""
        payload = fields.payload_of(self._unmasked.value)
        return digest(ascii(sorted(payload.items())).encode()) if payload else None
