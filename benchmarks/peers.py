"""qdeck beside rq-dashboard and bull-board. The sides take turns on one Redis, with the same jobs."""

import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from statistics import median

from benchmarks import rivals
from benchmarks.report import Figure, Section
from benchmarks.rig import operate, own_dashboard, own_redis, seconds, wait_for_queues
from benchmarks.rivals import BULL_BOARD, RQ_DASHBOARD, Rival
from benchmarks.slowlog import Slowlog
from queues.deck import Deck
from tests.support.operations import settings_for
from tests.support.processes import RedisServer

QUEUES, FAILED, WAITING = 1000, 10_000, 100_000
ROUNDS = 7
PAUSE = 1.15
"""Each of the two views is asked for less often than the poll, so never twice for one sample."""


def run() -> Iterator[Section]:
    rivals.install()
    yield from map(overview, (RQ_DASHBOARD, BULL_BOARD))
    yield retry(RQ_DASHBOARD, target=10)
    yield retry(BULL_BOARD, target=3)
    yield from map(purge, (RQ_DASHBOARD, BULL_BOARD))


def overview(rival: Rival) -> Section:
    names = [f"queue-{number}" for number in range(QUEUES)]
    with own_redis() as server:
        rival.enqueue(server, 5, names)
        with rival.serve(server, names) as ask:
            assert len(ask(*rival.overview).json()["queues"]) == QUEUES
            theirs = median(seconds(partial(ask, *rival.overview)) for _ in range(ROUNDS))
        page, api, age, cost = map(median, zip(*_our_overviews(server), strict=True))
    return Section(
        f"Overview of {QUEUES:,} {rival.framework} queues: median of {ROUNDS}",
        [
            Figure(rival.name, theirs * 1000, "ms", note="reads Redis for each request"),
            Figure("speed of qdeck's page", theirs / page, "×", at_least=10, note=f"{page * 1000:.1f} ms"),
            Figure("speed of /api/v1/queues", theirs / api, "×", at_least=10, note=f"{api * 1000:.1f} ms"),
            Figure("age of the sample", age, "s"),
            Figure("cost of a sample", cost * 1000, "ms", note="every 2 s, however many look"),
        ],
    )


def _our_overviews(server: RedisServer) -> Iterator[tuple[float, float, float, float]]:
    """Seconds of each round: for the page, for the API, and the sample's age and cost."""
    with (
        own_dashboard(server, "") as dashboard,
        closing(Deck(settings_for(server.url, dashboard.folder / "data", ""))) as onlooker,
    ):
        wait_for_queues(dashboard, QUEUES)
        assert "queue-" in dashboard.get("/").text
        for _ in range(ROUNDS):
            took = []
            for path in ("/", "/api/v1/queues"):
                time.sleep(PAUSE)
                took.append(seconds(lambda path=path: dashboard.get(path).raise_for_status()))
            (sample,) = onlooker.monitor.overview().samples.values()
            yield *took, time.time() - sample.good_at, sample.took


def retry(rival: Rival, target: float) -> Section:
    with own_redis() as server:
        client = server.client
        rival.fail(server, FAILED)
        client.save()
        failed = sorted(client.zrange(rival.dead_key, 0, -1))

        def check() -> None:
            assert sorted(client.lrange(rival.waiting_key, 0, -1)) == failed
            assert not client.exists(rival.dead_key)

        with rival.serve(server, ["mail"]) as ask:
            theirs = seconds(partial(ask, *rival.retry))
        check()
        _reload(server)
        with own_dashboard(server, "") as dashboard:
            wait_for_queues(dashboard, 1)
            ours = seconds(partial(operate, dashboard, FAILED, action="requeue", queue="mail", all=True))
        check()
    return Section(
        f"Retry {FAILED:,} failed {rival.framework} jobs",
        [
            Figure(rival.name, theirs, "s"),
            Figure("qdeck", ours, "s"),
            Figure("speed of qdeck", theirs / ours, "×", at_least=target),
        ],
    )


def purge(rival: Rival) -> Section:
    with own_redis() as server:
        rival.enqueue(server, WAITING, ["mail"])
        server.client.save()
        log = Slowlog(server.client)
        with rival.serve(server, ["mail"]) as ask, log.watching(rival.name):
            took = seconds(partial(ask, *rival.purge))
        assert not server.client.exists(rival.waiting_key)
        (theirs,) = log.figures
        figures = [Figure(rival.name, theirs.value, "ms", note=f"{took:.1f} s in all")]
        # Only the second frees the jobs' memory at once, as the peer does.
        for name, undo in (("qdeck", True), ("qdeck, no undo", False)):
            ours, took = _our_purge(server, name, undo)
            assert not server.client.exists(rival.waiting_key)
            margin = theirs.value / ours.value
            figures += [ours, Figure("  shorter by", margin, "×", at_least=20, note=f"{took:.1f} s in all")]
    return Section(f"Longest command: purge {WAITING:,} waiting {rival.framework} jobs", figures)


def _our_purge(server: RedisServer, name: str, undo: bool) -> tuple[Figure, float]:
    _reload(server)
    log = Slowlog(server.client)
    order = {"action": "delete", "queue": "mail", "state": "waiting", "all": True, "undo": undo}
    with own_dashboard(server, "") as dashboard:
        wait_for_queues(dashboard, 1)
        with log.watching(name):
            took = seconds(partial(operate, dashboard, WAITING, **order))
    return log.figures[0], took


def _reload(server: RedisServer) -> None:
    """Back to the data of the last SAVE."""
    server.stop()
    server.start()
