import json

from tests.frameworks.drivers.base import Driver


class LaravelDriver(Driver):
    layout = "laravel"
    keeps_dead = False
    records_workers = False
    prefix = "laravel_database_"

    def app_command(self):
        return ["php", "laravel_app.php"]

    def worker_command(self, queue):
        return [*self.app_command(), json.dumps({"call": "work", "queue": queue})]

    def environment(self):
        return super().environment() | {"TEST_PREFIX": self.prefix}


class HorizonDriver(LaravelDriver):
    config = '[prefixes]\nlaravel = ["laravel_database_"]\n'
    keeps_dead = True
    horizon = "laravel_horizon:"

    def environment(self):
        return super().environment() | {"TEST_HORIZON": self.horizon}
