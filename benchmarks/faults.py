"""Bulk actions under live traffic, with one fault in each round. Every message is counted after each."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import rivals
from benchmarks.deployments import BehindSentinel, Clustered, Deployment, Single
from benchmarks.fault_rig import Rig
from benchmarks.report import Figure, Section
from benchmarks.rig import own_redis
from benchmarks.worker_rounds import arrivals_round, requeue_round
from tests.support.processes import RedisServer

SEED = 1
JOBS = 1500
Schedule = dict[type[Deployment], dict[str, int]]
SCHEDULE: Schedule = {
    Single: {
        "restart from a snapshot": 60,
        "eviction pressure": 35,
        "overlapping operations": 50,
        "kill -9": 10,
        "CLIENT KILL": 20,
    },
    BehindSentinel: {"Sentinel failover": 20},
    Clustered: {
        "kill -9": 10,
        "Redis restart": 10,
        "CLIENT KILL": 20,
        "SCRIPT FLUSH": 15,
        "slot migration": 30,
        "Cluster failover": 20,
    },
}
"""Rounds of each fault. Those that take seconds to recover from have fewer."""
WITH_WORKERS = {"by hand": 20, "by a policy": 5, "beside arrivals": 15}
"""Further rounds on each deployment. They take its faults in turn."""
FAILURES = ("lost", "doubled", "later arrivals taken", "false done", "wrong count", "below keep", "stranded")


def run() -> Iterator[Section]:
    began = time.monotonic()
    rivals.install()
    counts = fault_run(
        SCHEDULE,
        WITH_WORKERS,
        {"rq": _dumps(rivals.RQ_DASHBOARD.fail), "bullmq": _dumps(rivals.BULL_BOARD.fail)},
    )
    totals = ("rounds", "operations", "messages", "changed", "ended as failed", "dropped by Redis")
    totals += ("rounds with a worker", "rounds with a policy", "restored", "later arrivals")
    totals += ("pushed out by a cap not yet seen",)
    figures = [Figure(name, counts[name], "") for name in totals]
    figures += [Figure(name, counts[name], "", at_most=0) for name in FAILURES]
    rounds = sum(map(Counter, SCHEDULE.values()), Counter())
    rounds.update(fault for each in SCHEDULE.values() for _, fault in _further(each, WITH_WORKERS))
    figures += [
        Figure(f"{name} during an operation", counts[name], "", at_least=1, note=f"of {number}")
        for name, number in rounds.items()
    ]
    yield Section("Fault run", [*figures, Figure("time", time.monotonic() - began, "s")])


def fault_run(
    schedule: Schedule, further: dict[str, int], jobs: dict[str, dict[bytes, bytes]]
) -> Counter[str]:
    """Totals, and under each fault's name how often it hit a running operation."""
    counts: Counter[str] = Counter()
    # Much of a round is spent waiting for Redis to recover, so the deployments run side by side.
    with ProcessPoolExecutor(len(schedule), get_context("spawn")) as pool:
        for each in pool.map(partial(_rounds_on, further, jobs), schedule, schedule.values()):
            counts.update(each)
    return counts


def _rounds_on(
    further: dict[str, int],
    jobs: dict[str, dict[bytes, bytes]],
    deployment: type[Deployment],
    rounds: dict[str, int],
) -> Counter[str]:
    chance, faults = random.Random(SEED), list(Counter(rounds).elements())
    chance.shuffle(faults)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="qdeck-bench-")))
        # A framework's keys have no common tag, so they cannot be acted on in a Cluster.
        rig = Rig(
            folder,
            cleanup,
            deployment(folder / "redis", cleanup),
            {} if deployment is Clustered else jobs,
            chance,
        )
        for number, fault in enumerate(faults):
            rig.round(number, fault)
        for number, (kind, fault) in enumerate(_further(rounds, further), len(faults)):
            if kind == "beside arrivals":
                arrivals_round(rig, number, fault, chance)
            else:
                requeue_round(rig, number, fault, chance, by_policy=kind == "by a policy")
        rig.counts.update(stranded=rig.stranded())
        return rig.counts


def _further(rounds: dict[str, int], further: dict[str, int]) -> Iterator[tuple[str, str]]:
    """The kind and the fault of each further round."""
    faults = cycle(each for each in rounds if each != "overlapping operations")
    return zip(Counter(further).elements(), faults, strict=False)


def _dumps(fail: Callable[[RedisServer, int], None]) -> dict[bytes, bytes]:
    with own_redis() as server:
        fail(server, JOBS)
        return {key: dump for key in server.client.scan_iter(count=1000) if (dump := server.client.dump(key))}
