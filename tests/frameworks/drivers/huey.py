from tests.frameworks.drivers.pinned import PinnedDriver


class HueyDriver(PinnedDriver):
    layout = "huey"
    libraries = ("huey", "redis")
    app = "huey_app.py"
    pins = "huey-3.6"
    runs_delayed_now = False
    records_workers = False
    sorts_due_times = False
    """A delayed task stands in line until a worker moves it to the schedule."""
    storage = "RedisHuey"
    serializer = "pickle"

    def environment(self):
        return super().environment() | {"TEST_STORAGE": self.storage, "TEST_SERIALIZER": self.serializer}


class OldHuey(HueyDriver):
    pins = "huey-2.4"
    old = True


class PriorityHuey(HueyDriver):
    storage = "PriorityRedisHuey"


class OldPriorityHuey(OldHuey):
    storage = "PriorityRedisExpireHuey"
