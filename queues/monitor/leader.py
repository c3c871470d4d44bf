"""Which worker leads for a server. A lease in the store decides it."""

import threading

from queues.store import Store

LEASE = 4.0


class Leadership:
    def __init__(self, store: Store, server_id: str, holder: str) -> None:
        self._leases, self._name, self._holder = store.leases, f"watch:{server_id}", holder
        self._clock, self._lock = store.clock, threading.Lock()
        self._held_until = 0.0
        self.decided = threading.Event()
        """Set once the store has said who leads."""

    @property
    def held(self) -> bool:
        with self._lock:
            return self._clock.monotonic() < self._held_until

    def renew(self) -> bool:
        """Takes or renews the lease, and tells whether this worker has it."""
        asked_at = self._clock.monotonic()
        held = self._leases.hold(self._name, self._holder, LEASE)
        with self._lock:
            self._held_until = asked_at + LEASE if held else 0
        self.decided.set()
        return held
