import resource
import sqlite3
from contextlib import closing, contextmanager

import psutil
import pytest

from tests.support.operations import MAIL
from tests.support.processes import eventually

TROUBLE = "own store cannot be used"


@contextmanager
def locked(dashboard):
    with closing(sqlite3.connect(dashboard.folder / "data/qdeck.sqlite")) as store:
        store.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def full(dashboard):
    workers = psutil.Process(dashboard.process.pid).children()
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for worker in workers:
        worker.rlimit(resource.RLIMIT_FSIZE, (4096, usual[1]))
    yield
    for worker in workers:
        worker.rlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize("failing", [locked, full])
@pytest.mark.slow
def test_a_failing_store_is_shown_while_depths_stay_live_and_then_recovers(serve, r, failing):
    dashboard = serve(MAIL + '[[alert]]\nqueue = "mail"\ndepth_above = 0')
    r.lpush("mail", "a")
    eventually(lambda: dashboard.get("/api/v1/alerts").json()["alerts"])
    with failing(dashboard):
        eventually(lambda: TROUBLE in dashboard.get("/").text)
        for depth in (2, 3):
            r.lpush("mail", "a")
            eventually(lambda n=depth: dashboard.queues()["mail"]["counts"]["waiting"] == n)
        assert TROUBLE in dashboard.get("/").text
        # Alerts are not being judged, and that is not the same as none firing.
        assert "qdeck_queue_alerts_firing{" not in dashboard.get("/metrics").text
        assert dashboard.get("/alerts").status_code != 500
    eventually(lambda: TROUBLE not in dashboard.get("/").text)
    r.delete("mail")
    eventually(
        lambda: [a["status"] for a in dashboard.get("/api/v1/alerts").json()["alerts"]] == ["resolved"]
    )
