from tests.frameworks.drivers.pinned import PinnedDriver


class ArqDriver(PinnedDriver):
    layout = "arq"
    libraries = ("arq.worker",)
    app = "arq_app.py"
    pins = "arq-0.28"
    records_workers = False
    serializer = "pickle"

    def environment(self):
        return super().environment() | {"TEST_SERIALIZER": self.serializer}


class OldArq(ArqDriver):
    pins = "arq-0.25"
    old = True
