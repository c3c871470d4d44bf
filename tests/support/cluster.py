"""A real Cluster of three primaries on loopback, which can be resharded and failed over."""

from contextlib import contextmanager
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.retry import Retry

from tests.support.processes import RedisServer, eventually, free_port, is_free

BUS_OFFSET = 10_000


class ClusterNode(RedisServer):
    def __init__(self, folder, *options):
        self.folder, self.port = Path(folder), eventually(_port_with_a_bus)
        self.options = (
            *("--cluster-enabled", "yes", "--cluster-require-full-coverage", "no"),
            *("--repl-diskless-sync-delay", "0", *options),
        )
        self.folder.mkdir(parents=True)
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis("127.0.0.1", self.port, protocol=2, retry=Retry(NoBackoff(), 0))
        self.start()
        self.id = self.cluster("MYID").decode()

    def cluster(self, *arguments):
        return self.client.execute_command("cluster", *arguments)

    def is_ready(self):
        info = self.cluster("INFO").decode()
        return "cluster_state:ok" in info and f"cluster_slots_ok:{REDIS_CLUSTER_HASH_SLOTS}" in info


class RedisCluster:
    """`cleanup` is the ExitStack that ends its nodes."""

    def __init__(self, folder, cleanup, *options):
        self._folder, self._cleanup, self._options = Path(folder), cleanup, options
        self.primaries = [self._start(f"primary-{at}") for at in range(3)]
        self.url = self.primaries[0].url
        self._owners = [
            self.primaries[slot * 3 // REDIS_CLUSTER_HASH_SLOTS] for slot in range(REDIS_CLUSTER_HASH_SLOTS)
        ]
        for at, node in enumerate(self.primaries):
            node.cluster("ADDSLOTS", *(slot for slot, owner in enumerate(self._owners) if owner is node))
            node.cluster("SET-CONFIG-EPOCH", at + 1)
        for at, node in enumerate(self.primaries):
            for other in self.primaries[:at]:
                node.cluster("MEET", "127.0.0.1", other.port)
        eventually(lambda: all(node.is_ready() for node in self.primaries))

    def owner(self, key):
        return self._owners[key_slot(key.encode())]

    def __getitem__(self, key):
        """A client of the primary that holds a key."""
        return self.owner(key).client

    def keys(self, pattern):
        return [key for node in self.primaries for key in node.client.scan_iter(pattern, 1000)]

    @contextmanager
    def migrating(self, key):
        """The key's slot is on its way to another primary during the block, and there afterwards.

        The block is given a function that moves some keys ahead of the others.
        """
        slot, source = key_slot(key.encode()), self.owner(key)
        target = self.primaries[self.primaries.index(source) - 1]

        def move(*keys):
            source.client.migrate("127.0.0.1", target.port, keys, 0, 20_000)

        target.cluster("SETSLOT", slot, "IMPORTING", source.id)
        source.cluster("SETSLOT", slot, "MIGRATING", target.id)
        try:
            yield move
        finally:
            while keys := source.cluster("GETKEYSINSLOT", slot, 1):
                move(*keys)
            for node in dict.fromkeys([target, source, *self.primaries]):
                node.cluster("SETSLOT", slot, "NODE", target.id)
            self._owners[slot] = target

    def add_node(self, name):
        """A member that holds no slot."""
        added = self._start(name)
        for node in self.primaries:
            added.cluster("MEET", "127.0.0.1", node.port)
        eventually(added.is_ready)
        return added

    def add_replica(self, primary):
        replica = self.add_node(f"replica-of-{primary.port}")
        replica.cluster("REPLICATE", primary.id)
        eventually(lambda: replica.client.info("replication")["master_link_status"] == "up")
        return replica

    def fail_over(self, primary, replica, caught_up=True):
        """Kills a primary, by default once its replica has all that it has, and promotes the replica."""
        written = primary.client.info("replication")["master_repl_offset"]
        eventually(
            lambda: not caught_up or replica.client.info("replication")["slave_repl_offset"] >= written
        )
        primary.stop()
        replica.cluster("FAILOVER", "TAKEOVER")
        self.primaries[self.primaries.index(primary)] = replica
        self._owners = [replica if owner is primary else owner for owner in self._owners]

    def _start(self, name):
        node = ClusterNode(self._folder / name, *self._options)
        self._cleanup.callback(node.stop)
        return node


def _port_with_a_bus():
    """Before Redis 7 the bus has no setting of its own."""
    port = free_port()
    return is_free(port + BUS_OFFSET) and port
