"""Clients and servers that stop halfway."""

import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest
import requests

from queues.messages.jsonl import ExportLine, write_line
from tests.support.processes import ROOT, TOKEN, eventually

HEAD = f"HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
FORM = "Content-Type: application/x-www-form-urlencoded\r\n"
STALLS = {
    "nothing": "",
    "half a head": "GET /healthz HTTP/1.1\r\nHost: loc",
    "half a second head": f"GET /healthz {HEAD}\r\nGET /hea",
    "half a body": f"POST /api/v1/operations {HEAD}Content-Length: 100\r\n\r\n{{",
    "no close": f"GET /healthz {HEAD}Connection: close\r\n\r\n",
}
EXPORT = f"GET /api/v1/export?queue=mail&state=dead {HEAD}\r\n"


@pytest.fixture
def send(cleanup):
    def send_(dashboard, text):
        client = cleanup.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.settimeout(60)
        client.connect(("127.0.0.1", dashboard.port))
        client.sendall(text.encode())
        return client

    return send_


@pytest.fixture
def impatient(serve):
    dashboard = serve()
    dashboard.kill()
    dashboard.command = [
        *(sys.executable, "-m", "gunicorn", "app:app", "--config", ROOT / "gunicorn.conf.py"),
        *("--pythonpath", ROOT, "--bind", f"127.0.0.1:{dashboard.port}", "--workers", "1"),
        *("--worker-class", "tests.support.impatient.ImpatientWorker"),
    ]
    dashboard.start()
    return dashboard


def fill(r):
    """More than the kernel's buffers take."""
    for _ in range(12):
        r.lpush("mail:dead", *["x" * 10_000] * 100)


def rest_of(client):
    """All that comes until qdeck hangs up."""
    received = b""
    with suppress(ConnectionError):
        while piece := client.recv(1 << 16):
            received += piece
    return received


def is_cut_off(client):
    """It sends one more byte."""
    try:
        client.sendall(b"x")
    except ConnectionError:
        return True
    return False


def exports(dashboard):
    return [each["status"] for each in dashboard.get("/api/v1/operations").json()["operations"]]


def test_pages_are_served_while_many_clients_stall(r, serve, send):
    fill(r)
    dashboard = serve()
    for text in [*STALLS.values(), EXPORT] * 24:
        send(dashboard, text)
    eventually(lambda: len(exports(dashboard)) == 24, 60)
    assert dashboard.get("/healthz").ok
    assert dashboard.get("/").ok


@pytest.mark.slow
def test_every_client_that_stalls_is_hung_up_on_without_a_fuss(r, impatient, send):
    fill(r)
    clients, unread = [send(impatient, text) for text in STALLS.values()], send(impatient, EXPORT)
    for start in ("GET /healthz HTTP/1.1\r\nX: ", f"POST /signin {HEAD}{FORM}Content-Length: 9000\r\n\r\n"):
        eventually(partial(is_cut_off, send(impatient, start)))
    for client in clients:
        rest_of(client)
    eventually(lambda: exports(impatient) == ["failed"])
    assert not rest_of(unread).endswith(b"\r\n0\r\n\r\n")
    assert "Traceback" not in impatient.log.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("hangs_up", [False, True])
def test_an_import_that_stops_between_two_lines_adds_nothing(r, impatient, send, hangs_up):
    line = write_line(ExportLine(b"a")).decode()
    head = f"POST /api/v1/import?queue=mail {HEAD}Content-Length: {2 * len(line)}\r\n\r\n"
    client = send(impatient, head + line)
    if hangs_up:
        client.shutdown(socket.SHUT_WR)
    answer = rest_of(client)
    assert answer.startswith(b"HTTP/1.1 400") and b"before its end" in answer
    assert r.llen("mail") == 0


def test_a_download_whose_token_is_revoked_is_an_error_to_the_client(r, serve):
    fill(r)
    fill(r)
    dashboard, ci = serve(), {"kind": "token", "name": "ci", "role": "admin"}
    page = dashboard.http.post(f"{dashboard.url}/people/add", data=ci).text
    bearer = {"Authorization": f"Bearer qd_{page.partition('>qd_')[2].partition('<')[0]}"}
    address = f"{dashboard.url}/api/v1/export?queue=mail&state=dead"
    with dashboard.http.get(address, headers=bearer, stream=True) as export:
        dashboard.http.post(f"{dashboard.url}/people/remove", data=ci)
        with pytest.raises(requests.exceptions.ChunkedEncodingError):
            list(export.iter_content(1 << 16))
    assert "Traceback" not in dashboard.log.read_text()


def test_tabs_that_wait_for_one_answer_share_its_failure(server, r, open_client):
    """With a lock, each would in turn wait out the timeout, on a connection of its own."""
    r.xadd("events", {"a": "b"})
    client = open_client('[[queue]]\nname = "events"', f"{server.url}?socket_timeout=2", poll="60s")
    tabs, address = 12, "/queue/panels?queue=events"
    together = threading.Barrier(tabs)

    def ask(_):
        tab = client.application.test_client()
        together.wait()
        return tab.get(address, headers={"Authorization": f"Bearer {TOKEN}", "HX-Request": "true"})

    before = r.info()["total_connections_received"]
    server.process.send_signal(signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(tabs) as pool:
            answers = list(pool.map(ask, range(tabs)))
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert all("Cannot reach Redis" in answer.json["error"] for answer in answers)
    assert client.get(address).status_code == 200
    assert r.info()["total_connections_received"] - before < tabs - 1
