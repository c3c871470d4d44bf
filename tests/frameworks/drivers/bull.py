from tests.frameworks.drivers.bullmq import BullMQ5


class Bull4(BullMQ5):
    layout = "bull"
    package = "bull4"
    old = False

    def app_command(self):
        return ["node", "bull_app.js", self.package, self.prefix]

    def steady(self, snapshot):
        for value, _ in snapshot.values():
            if isinstance(value, dict) and b"retriedOn" in value:
                value[b"retriedOn"] = len(value[b"retriedOn"])
        return super().steady(snapshot)


class OldestBull4(Bull4):
    package = "bull4-oldest"
    old = True
