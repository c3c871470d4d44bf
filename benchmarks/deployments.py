"""The three kinds of Redis in the fault run, and the faults that each can be given.

A fault is a context manager. Its block runs once the fault has struck, and before it is repaired.
"""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import redis

from benchmarks.traffic import beside
from tests.support.cluster import ClusterNode, RedisCluster
from tests.support.processes import RedisServer, eventually
from tests.support.sentinel import SentinelPair


class Deployment:
    url: str
    config = ""

    def __getitem__(self, key: str) -> redis.Redis:
        return self.primaries[0].client

    def secure(self) -> None:
        """Makes what has been written so far survive the next fault."""

    def healthy(self) -> bool:
        return all(node.client.ping() for node in self.primaries)

    def prepare(self, fault: str, key: str) -> None:
        """Before the round."""

    @contextmanager
    def strike(self, fault: str, key: str) -> Iterator[None]:
        command = {"CLIENT KILL": "CLIENT KILL TYPE normal", "SCRIPT FLUSH": "SCRIPT FLUSH"}[fault]
        for node in self.primaries:
            node.client.execute_command(*command.split())
        yield


class Single(Deployment):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self._server = RedisServer(folder, "--maxmemory-policy", "volatile-lru")
        cleanup.callback(self._server.stop)
        self.primaries, self.url, self._random = [self._server], self._server.url, random.Random(1)

    def secure(self) -> None:
        self._server.client.save()

    @contextmanager
    def strike(self, fault: str, key: str) -> Iterator[None]:
        client = self._server.client
        if fault == "restart from a snapshot":
            # Otherwise the snapshot is from before the operation.
            if self._random.random() < 0.7:
                client.save()
                time.sleep(0.01)
            self._server.process.kill()
            self._server.process.wait()
            yield
            self._server.start()
        elif fault == "eviction pressure":
            client.set("cache", b"x" * 30_000_000, ex=3600)
            # Every key that has a time to live is evicted, before there is room again.
            client.config_set("maxmemory", 1)
            eventually(lambda: not client.info("keyspace").get("db0", {}).get("expires"))
            client.config_set("maxmemory", 0)
            yield
        else:
            with super().strike(fault, key):
                yield


class BehindSentinel(Deployment):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self._pair = SentinelPair(folder, cleanup)
        self.url, self.config = self._pair.url, self._pair.config

    @property
    def primaries(self) -> list[RedisServer]:
        return [self._pair.primary]

    def secure(self) -> None:
        self._pair.sentinel.wait_for_replica(self._pair.name)
        _replicate(self._pair.primary, "probe")

    @contextmanager
    def strike(self, fault: str, key: str) -> Iterator[None]:
        self._pair.fail_over()
        yield
        sentinel, port = self._pair.sentinel.client, self._pair.primary.port
        eventually(lambda: sentinel.sentinel_master(self._pair.name)["port"] == port)
        # The sentinel would demote the old primary too, but only after some seconds.
        self._pair.replica.client.replicaof("127.0.0.1", port)


class Clustered(Deployment):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        options = ("--appendonly", "yes", "--appendfsync", "always", "--cluster-node-timeout", "3000")
        self._cluster = RedisCluster(folder, cleanup, *options)
        # A primary that has been replaced never comes back, and a restarted qdeck needs a node to ask.
        self.url = self._cluster.add_node("seed").url
        self.primaries, self._replica = self._cluster.primaries, None

    def __getitem__(self, key: str) -> redis.Redis:
        return self._cluster[key]

    def healthy(self) -> bool:
        return all(node.is_ready() for node in self.primaries)

    def prepare(self, fault: str, key: str) -> None:
        if fault == "Cluster failover":
            self._replica = (self._cluster.add_replica(self._cluster.owner(key)), key)

    def secure(self) -> None:
        if self._replica:
            _replicate(self._cluster.owner(self._replica[1]), beside(self._replica[1], "probe"))

    @contextmanager
    def strike(self, fault: str, key: str) -> Iterator[None]:
        node = self._cluster.owner(key)
        if fault == "Redis restart":
            node.process.kill()
            node.process.wait()
            yield
            node.start()
        elif fault == "slot migration":
            with self._cluster.migrating(key) as move:
                yield
                time.sleep(0.05)
                move(key)
                time.sleep(0.05)
        elif fault == "Cluster failover":
            (replica, _), self._replica = self._replica, None
            # The replica is cut off first, so that it is behind when it takes over.
            replica.client.config_set("masterauth", "wrong")
            node.client.client_kill_filter(_type="replica")
            time.sleep(0.05)
            yield
            self._cluster.fail_over(node, replica, caught_up=False)
            for each in self.primaries:
                eventually(partial(_forget, each, node.id))
        else:
            with super().strike(fault, key):
                yield


def _replicate(primary: RedisServer, key: str) -> None:
    def confirmed() -> int:
        return primary.client.pipeline(transaction=False).set(key, 1).wait(1, 1000).execute()[1]

    eventually(confirmed, 60)


def _forget(node: ClusterNode, id: str) -> bool | None:
    with suppress(redis.ResponseError):
        return bool(node.cluster("FORGET", id))
