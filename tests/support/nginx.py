"""A real nginx on loopback, with one server block."""

import shutil
import socket
import subprocess

from tests.support.processes import eventually

CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
  access_log off;
  {temporary}
  server {{ listen 127.0.0.1:{port}{tls}; {locations} }}
}}
"""


class Nginx:
    def __init__(self, folder, port, locations, certificate=None):
        folder.mkdir()
        self.port, self.url = port, f"{'https' if certificate else 'http'}://127.0.0.1:{port}"
        tls = " ssl; ssl_certificate {}; ssl_certificate_key {}".format(*certificate) if certificate else ""
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(
            CONFIG.format(port=port, tls=tls, locations=locations, temporary=temporary)
        )
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        self.process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        eventually(self._answers)

    def _answers(self):
        assert self.process.poll() is None, "nginx did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()
