"""gunicorn's threaded worker, with the time limits that it lacks for clients that stall."""

import socket
import struct
import time
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from gunicorn.workers.gthread import ThreadWorker


class Worker(ThreadWorker):  # type: ignore[misc]
    head_seconds = 10
    """For a request's line and headers together, however they trickle in."""
    stall_seconds = 30
    """For a body or an answer that makes no progress. One that moves may take any time."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._head_deadlines: dict[Any, float] = {}

    def handle(self, conn: Any) -> Any:
        self._head_deadlines[conn] = time.monotonic() + self.head_seconds
        try:
            kept = super().handle(conn)
        finally:
            self._head_deadlines.pop(conn, None)
        if kept is False:
            # A close waits up to 2 s for the client. gunicorn would do that in the loop that accepts.
            with suppress(OSError):
                conn.close(graceful=True)
        return kept

    def handle_request(self, req: Any, conn: Any) -> Any:
        self._head_deadlines.pop(conn, None)
        # The kernel's limits start anew with each byte. Python's would bound a whole `sendall`.
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            conn.sock.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", self.stall_seconds, 0))
        try:
            return super().handle_request(req, conn)
        except BlockingIOError:
            return False

    def finish_request(self, conn: Any, fs: Future[Any]) -> None:
        if not fs.cancelled() and not fs.exception() and fs.result() is False:
            self.nr_conns -= 1
        else:
            super().finish_request(conn, fs)

    def murder_pending(self) -> None:
        """gunicorn calls this in each turn of its loop, at least once a second."""
        super().murder_pending()
        for conn, deadline in self._head_deadlines.copy().items():
            if deadline < time.monotonic():
                with suppress(OSError):
                    conn.sock.shutdown(socket.SHUT_RDWR)
