"""A private certificate authority, made with openssl."""

import subprocess

NEW = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"


class Authority:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.file, self._key = self._make("ca", "-addext", "keyUsage=critical,keyCertSign")

    def issue(self, name, subject="IP:127.0.0.1"):
        """The paths of a certificate and of its key."""
        signed = ("-CA", self.file, "-CAkey", self._key, "-addext", "basicConstraints=CA:FALSE")
        return self._make(name, *signed, "-addext", f"subjectAltName={subject}")

    def redis_options(self, port, subject="IP:127.0.0.1"):
        certificate, key = self.issue(f"server-{port}", subject)
        files = ("--tls-cert-file", certificate, "--tls-key-file", key, "--tls-ca-cert-file", self.file)
        return ("--tls-port", str(port), *files)

    def url_options(self):
        certificate, key = self.issue("client")
        return f"ssl_ca_certs={self.file}&ssl_certfile={certificate}&ssl_keyfile={key}"

    def _make(self, name, *options):
        certificate, key = str(self.folder / f"{name}.pem"), str(self.folder / f"{name}.key")
        subject = f"/CN={self.folder.name}-{name}"
        command = [*NEW.split(), "-subj", subject, "-out", certificate, "-keyout", key, *options]
        subprocess.run(command, check=True, capture_output=True)
        return certificate, key
