"""A real Sentinel, with a password of its own."""

import subprocess
from contextlib import suppress

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.processes import RedisServer, eventually, free_port


class SentinelServer:
    password = "sentinel-secret"

    def __init__(self, folder, name, primary_port, primary_password, *options):
        folder.mkdir()
        self.port = free_port()
        (folder / "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {self.port}\nrequirepass {self.password}\n"
            f"sentinel monitor {name} 127.0.0.1 {primary_port} 1\n"
            f"sentinel auth-pass {name} {primary_password}\n"
            f"sentinel down-after-milliseconds {name} 2000\nsentinel failover-timeout {name} 3000\n"
        )
        command = ["redis-server", "sentinel.conf", "--sentinel", *options]
        self.process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        self.client = redis.Redis("127.0.0.1", self.port, password=self.password, protocol=2)

    def wait_for_replica(self, name):
        def linked():
            with suppress(redis.ConnectionError):
                return any(
                    each.get("master-link-status") == "ok" for each in self.client.sentinel_slaves(name)
                )

        eventually(linked, 40)

    def stop(self):
        self.client.close()
        self.process.kill()
        self.process.wait()


class SentinelPair:
    """A primary and a replica behind one sentinel. `cleanup` is the ExitStack that ends them."""

    name, password = "jobs", "data-secret"

    def __init__(self, folder, cleanup):
        options = (
            "--requirepass",
            self.password,
            "--masterauth",
            self.password,
            "--repl-diskless-sync-delay",
            "0",
        )
        self.primary = RedisServer(folder / "one", *options)
        cleanup.callback(self.primary.stop)
        self.replica = RedisServer(
            folder / "two", *options, "--replicaof", "127.0.0.1", str(self.primary.port)
        )
        cleanup.callback(self.replica.stop)
        for each in (self.primary, self.replica):
            each.client = redis.Redis(
                "127.0.0.1", each.port, password=self.password, protocol=2, retry=Retry(NoBackoff(), 0)
            )
        eventually(self._linked)
        self.sentinel = SentinelServer(folder / "sentinel", self.name, self.primary.port, self.password)
        cleanup.callback(self.sentinel.stop)
        self.sentinel.wait_for_replica(self.name)
        self.url = f"redis://:{self.password}@{self.name}"
        sentinel = f"redis://:{self.sentinel.password}@127.0.0.1:{self.sentinel.port}"
        self.config = f'[[server]]\nname = "default"\nurl = "{self.url}"\nsentinels = ["{sentinel}"]\n'

    def __getitem__(self, key):
        return self.primary.client

    def fail_over(self):
        """Returns once the replica has been promoted, which is before the sentinel names it."""

        def begun():
            with suppress(redis.ResponseError):
                return self.sentinel.client.execute_command("SENTINEL", "FAILOVER", self.name)

        def promoted():
            # A promotion closes the replica's connections.
            with suppress(redis.ConnectionError):
                return self.replica.client.info("replication")["role"] == "master"

        eventually(begun, 60)
        eventually(promoted)
        self.primary, self.replica = self.replica, self.primary

    def _linked(self):
        return self.replica.client.info("replication").get("master_link_status") == "up"
