"""A real webhook and a real mail server on loopback, which keep what they are sent."""

import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from queues.alerts.notifier import DELIVERY_THREAD
from tests.support.processes import free_port

SECRET = "s3cr3t-hook-token"


def finish_deliveries():
    """Waits for the notifications that are being sent. The clock must not move on without them."""
    for thread in threading.enumerate():
        if thread.name == DELIVERY_THREAD:
            thread.join()


class Webhook:
    def __init__(self):
        self.port, self.received, self.status = free_port(), [], 200
        self.url = f"json://127.0.0.1:{self.port}/{SECRET}"
        self.before_reply = lambda: None
        self.start()

    @property
    def titles(self):
        return [notice["title"] for notice in self.received]

    def start(self):
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if hook.status == 200:
                    hook.received.append(notice)
                hook.before_reply()
                self.send_response(hook.status)
                self.end_headers()
                # Many servers quote the path in an error page.
                self.wfile.write(self.path.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Mailbox:
    def __init__(self):
        port, self.titles = free_port(), []
        self.url = f"mailto://127.0.0.1:{port}?from=qdeck@example.com&to=ops@example.com"
        self._server = Controller(self, hostname="127.0.0.1", port=port, server_hostname="localhost")
        self._server.start()

    async def handle_DATA(self, server, session, envelope):
        self.titles.append(email.message_from_bytes(envelope.content, policy=email.policy.default)["Subject"])
        return "250 OK"

    def close(self):
        self._server.stop()
