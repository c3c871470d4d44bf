"""A real Sentinel, with a password of its own."""

import subprocess
from contextlib import suppress

import redis

from tests.support.processes import eventually, free_port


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
