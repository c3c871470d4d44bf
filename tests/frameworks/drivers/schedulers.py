"""Drivers whose app is a scheduler's. Their workers are the framework's usual ones."""

import sys

from tests.frameworks.drivers.base import Driver
from tests.frameworks.drivers.celery import CeleryDriver
from tests.frameworks.drivers.launchers import APPS
from tests.frameworks.drivers.pinned import TOOLS
from tests.frameworks.drivers.rq import RQDriver
from tests.frameworks.drivers.sidekiq import SidekiqDriver


class BullScheduling(Driver):
    def __init__(self, driver):
        super().__init__(driver.server)
        self.package = driver.package

    def app_command(self):
        return ["node", "bull_schedules_app.js", self.package, "bull"]

    def worker_command(self, queue):
        raise NotImplementedError


class RedBeatDriver(CeleryDriver):
    def app_command(self):
        return [sys.executable, "redbeat_app.py"]

    def environment(self):
        return super().environment() | {"PYTHONPATH": str(TOOLS / "redbeat-2.4")}


class SidekiqCronDriver(SidekiqDriver):
    def app_command(self):
        return ["ruby", str(APPS / "sidekiq_cron_app.rb")]


class RQSchedulingDriver(RQDriver):
    def app_command(self):
        return [sys.executable, "rq_schedules_app.py"]

    def environment(self):
        return super().environment() | {"PYTHONPATH": str(TOOLS / "rq-scheduler-0.14")}
