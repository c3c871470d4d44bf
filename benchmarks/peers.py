"""qdeck beside rq-dashboard and bull-board. The sides take turns on one Redis, with the same jobs."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import rivals
from benchmarks.report import Figure, Section
from benchmarks.rig import operate, own_dashboard, own_redis, seconds, wait_for_queues, wait_until_idle
from benchmarks.rivals import BULL_BOARD, RQ_DASHBOARD, Rival
from benchmarks.slowlog import Slowlog
from queues.deck import Deck
from tests.support.operations import settings_for
from tests.support.processes import RedisServer

QUEUES, FAILED, WAITING = 1000, 10_000, 100_000
ROUNDS, TURNS = 7, 3
PAUSE = 1.15
"""Each of the two views is asked for less often than the poll, so never twice for one sample."""


def run() -> Iterator[Section]:
    rivals.install()
    yield from map(overview, (RQ_DASHBOARD, BULL_BOARD))
    yield retry(RQ_DASHBOARD, target=20)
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
            Figure("speed of qdeck's page", theirs / page, "×", at_least=15, note=f"{page * 1000:.1f} ms"),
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

        def theirs() -> float:
            with rival.serve(server, ["mail"]) as ask:
                return seconds(partial(ask, *rival.retry))

        def ours(at_its_start: bool) -> float:
            with own_dashboard(server, "") as dashboard:
                wait_for_queues(dashboard, 1)
                if not at_its_start:
                    wait_until_idle(dashboard)
                return seconds(partial(operate, dashboard, FAILED, action="requeue", queue="mail", all=True))

        def checked(work: Callable[[], float]) -> float:
            _reload(server)
            took = work()
            assert sorted(client.lrange(rival.waiting_key, 0, -1)) == failed
            assert not client.exists(rival.dead_key)
            return took

        sides = (
            theirs,
            partial(ours, False),
            partial(ours, True),
            partial(_bare_lua, server, rival, "retry"),
        )
        peer, qdeck, starting, bare = map(
            median, zip(*([checked(side) for side in sides] for _ in range(TURNS)), strict=True)
        )
    return Section(
        f"Retry {FAILED:,} failed {rival.framework} jobs: median of {TURNS}",
        [
            Figure(rival.name, peer, "s"),
            Figure("speed of qdeck", peer / qdeck, "×", at_least=target, note=f"{qdeck:.2f} s"),
            Figure("  just after its start", peer / starting, "×", note=f"{starting:.2f} s"),
            Figure("speed of bare Lua", peer / bare, "×", note=f"{bare:.2f} s"),
        ],
    )


def _bare_lua(server: RedisServer, rival: Rival, action: str) -> float:
    """The limit for anything that works in bounded batches."""
    source = (Path(__file__).with_name("bare") / f"{rival.framework.lower()}.lua").read_text()
    batch = partial(server.client.register_script(source), args=[action])
    return seconds(lambda: list(iter(batch, 0)))


def purge(rival: Rival) -> Section:
    with own_redis() as server:
        rival.enqueue(server, WAITING, ["mail"])
        server.client.save()
        log = Slowlog(server.client)
        with rival.serve(server, ["mail"]) as ask, log.watching(rival.name):
            peer = seconds(partial(ask, *rival.purge))
        assert not server.client.exists(rival.waiting_key)
        figures = [Figure(rival.name, peer, "s", note=f"longest command {log.figures[0].value:.0f} ms")]
        # Only the second frees the jobs' memory at once, as the peer does.
        for name, undo in (("qdeck", True), ("qdeck, no undo", False)):
            longest, took = _our_purge(server, "  longest command", undo)
            assert not server.client.exists(rival.waiting_key)
            most = 3 if undo and rival is BULL_BOARD else None
            figures += [
                Figure(f"time of {name}", took / peer, "×", at_most=most, note=f"{took:.2f} s"),
                longest,
            ]
        _reload(server)
        bare = _bare_lua(server, rival, "purge")
        figures.append(Figure("time of bare Lua, with undo", bare / peer, "×", note=f"{bare:.2f} s"))
    return Section(f"Purge {WAITING:,} waiting {rival.framework} jobs", figures)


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
