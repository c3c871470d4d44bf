"""Running the scenes against a dashboard, and noting what it says."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from random import Random

import redis

from benchmarks.report import Figure
from benchmarks.rig import own_dashboard, own_redis, repeating
from benchmarks.shop import other_keys
from benchmarks.shop.actors import Pace
from benchmarks.shop.scenes import CALM, Scene, scenes
from benchmarks.slowlog import Slowlog
from tests.support.inboxes import Webhook
from tests.support.processes import Dashboard, RedisServer

SECONDS = CALM + 1080
"""Long enough for a delayed message to become overdue by the built-in rule."""
COUNTING = 60


@dataclass
class Night:
    scenes: list[Scene]
    answers: list[tuple[float, dict[str, dict]]] = field(default_factory=list)
    """The API's queues, in its order, by the seconds since the start."""
    alerts: list[dict] = field(default_factory=list)
    notices: str = ""
    other_commands: float = 0
    longest: Figure | None = None


def run(seed: int) -> Night:
    random = Random(seed)
    night = Night(scenes(random))
    with ExitStack() as stack:
        server, hook = stack.enter_context(own_redis()), stack.enter_context(closing(Webhook()))
        other_keys.seed(server.client, random)
        for scene in night.scenes:
            scene.queue.prepare(server.client)
            if scene.backlog:
                scene.queue.produce(server.client, scene.backlog)
        slowlog = Slowlog(server.client)
        dashboard = stack.enter_context(own_dashboard(server, f'notify_url = "{hook.url}"'))
        started = time.time()
        for scene in night.scenes:
            if scene.onset:
                scene.queue.failing_at = started + scene.onset
        with ExitStack() as traffic, slowlog.watching("longest command"):
            clients = [redis.Redis.from_url(server.url, client_name="shop") for _ in range(3)]
            for client, producing in zip(clients, (True, False), strict=False):
                side = _side(night.scenes, client, Random(random.random()), started, producing)
                traffic.enter_context(repeating(side, 0.05))
            traffic.enter_context(repeating(partial(other_keys.stir, clients[2], random), 0.1))
            traffic.enter_context(repeating(partial(_ask, dashboard, night, started), 4))
            time.sleep(SECONDS - COUNTING)
            night.other_commands = _other_commands(server)
        night.longest, night.alerts = slowlog.figures[0], dashboard.get("/api/v1/alerts").json()["alerts"]
        night.notices = "\n\n".join(each["message"] for each in hook.received)
    return night


def _side(
    scenes: list[Scene], client: redis.Redis, random: Random, started: float, producing: bool
) -> Callable:
    paces = [Pace(each.arriving if producing else each.leaving, random, each.even) for each in scenes]

    def turn() -> None:
        for scene, pace in zip(scenes, paces, strict=True):
            if how_many := pace.due(at := time.time() - started):
                if producing:
                    scene.queue.produce(client, how_many)
                    scene.arrivals.times += [at] * how_many
                else:
                    scene.departures.times += [at] * scene.queue.consume(client, how_many)

    return turn


def _ask(dashboard: Dashboard, night: Night, started: float) -> None:
    queues = dashboard.queues()
    night.answers.append((time.time() - started, queues))


def _other_commands(server: RedisServer) -> float:
    """qdeck's commands a second that name one of the other keys, and all its SCANs."""
    own = {each["addr"].rpartition(":")[2] for each in server.client.client_list() if each["name"] == "shop"}
    starts, commands, until = [f" {each.decode()}" for each in other_keys.STARTS], 0, time.time() + COUNTING
    with server.client.monitor() as monitor:
        while time.time() < until:
            seen = monitor.next_command()
            if seen["client_port"] not in own:
                text = seen["command"]
                commands += text.startswith("SCAN") or any(start in text[:80] for start in starts)
    return commands / COUNTING
