"""A loopback proxy in front of a real Redis, which lets a test act at an exact batch."""

import re
import socket
import threading
from contextlib import suppress

from tests.support.processes import eventually

_SCRIPT = re.compile(rb"\*\d+\r\n\$\d+\r\nEVAL(SHA)?\r\n")


class Proxy:
    """Batches are the scripts that Redis has answered, counted from 1 over all connections."""

    def __init__(self, server):
        self._upstream = ("127.0.0.1", server.port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}/0"
        self.batches = self.dropped = 0
        self._before, self._after, self._holds, self._errors = {}, [], [], []
        self._sockets = [self._listener]
        _spawn(self._accept)

    def before(self, batch, action):
        """Runs `action` once qdeck has sent a batch, and before Redis sees it."""
        self._before[batch] = action

    def after(self, batch, action=lambda: None, *, drop=False):
        """Runs `action` once Redis has run a batch (None: any), and before qdeck hears of it."""
        self._after.append((batch, action, drop))

    def hold(self, batch):
        """Keeps back a batch's reply until the test releases it."""
        hold = Hold()
        self._holds.append(hold)
        self.after(batch, hold.block)
        return hold

    def close(self):
        for hold in self._holds:
            hold.release()
        _hang_up(*self._sockets)
        for each in self._sockets:
            each.close()
        if self._errors:
            raise self._errors[0]

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(self._upstream)
                except ConnectionError:
                    client.close()
                    continue
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._sockets.append(each)
                in_script = threading.Event()
                _spawn(self._pump, client, server, self._request, in_script)
                _spawn(self._pump, server, client, self._reply, in_script)

    def _pump(self, source, target, passes, in_script):
        try:
            while (data := source.recv(1 << 20)) and passes(data, in_script):
                target.sendall(data)
        except OSError:
            pass
        except Exception as error:
            self._errors.append(error)
        _hang_up(source, target)

    def _request(self, data, in_script):
        # qdeck sends a script alone and waits for its answer, so a script always starts a read.
        if _SCRIPT.match(data):
            in_script.set()
            if action := self._before.pop(self.batches + 1, None):
                action()
        return True

    def _reply(self, data, in_script):
        ran = in_script.is_set() and not data.startswith(b"-NOSCRIPT")
        in_script.clear()
        if not ran:
            return True
        self.batches += 1
        due = [(action, drop) for batch, action, drop in self._after if batch in (None, self.batches)]
        for action, _ in due:
            action()
        dropping = any(drop for _, drop in due)
        self.dropped += dropping
        return not dropping


class Hold:
    def __init__(self):
        self._reached, self._released = threading.Event(), threading.Event()

    def block(self):
        self._reached.set()
        self._released.wait()

    def wait(self):
        """Until Redis has run the batch."""
        eventually(self._reached.is_set)

    def release(self):
        self._released.set()


def _spawn(target, *arguments):
    threading.Thread(target=target, args=arguments, daemon=True).start()


def _hang_up(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
