import re
import subprocess
from contextlib import ExitStack

import psutil
from prometheus_client.parser import text_string_to_metric_families

from queues.model.keys import key_text
from tests.support.operations import MAIL
from tests.support.processes import ROOT, eventually

RULES = ROOT / "docs/prometheus-rules.yml"


def series(dashboard):
    text = dashboard.http.get(dashboard.url + "/metrics", headers={"Connection": "close"}, timeout=60).text
    return {
        (each.name, each.labels.get("queue"), each.labels.get("state")): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }


def waiting(dashboard, queue="mail"):
    return series(dashboard).get(("qdeck_queue_messages", queue, "waiting"))


def promtool(*arguments, text=""):
    done = subprocess.run(["promtool", "check", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_of_four_workers_gives_the_same_counts(serve, r):
    r.lpush("mail", *range(7))
    dashboard = serve(MAIL, "--workers", "4")
    eventually(lambda: waiting(dashboard) == 7)
    dashboard.http.close()
    master = psutil.Process(dashboard.process.pid)
    workers = eventually(lambda: len(found := master.children()) == 4 and found)
    for worker in workers:
        # With the others paused, only this one can answer.
        with ExitStack() as paused:
            for other in set(workers) - {worker}:
                other.suspend()
                paused.callback(other.resume)
            eventually(lambda: waiting(dashboard) == 7)


def test_what_is_unknown_is_left_out(serve, server, r):
    r.set("broken", "a string")
    dashboard = serve(MAIL + '[[queue]]\nname = "broken"')
    eventually(lambda: waiting(dashboard) == 0)
    assert [name for name, queue, _ in series(dashboard) if queue == "broken"] == ["qdeck_queue_health"]
    server.stop()
    eventually(lambda: series(dashboard)["qdeck_server_up", None, None] == 0)
    assert {name for name, _, _ in series(dashboard)} == {"qdeck_server_up", "qdeck_sample_age_seconds"}


def test_promtool_accepts_the_metrics_and_the_example_rules_that_use_them(serve, r):
    r.config_set("maxmemory", "1gb")
    odd = 'a "b"\\\n队列'
    for key in ("mail", odd, b"\xff\xfe"):
        r.lpush(key, '{"enqueued_at": 1700000000}')
    dashboard = serve()
    eventually(lambda: waiting(dashboard, key_text(odd.encode())) == 1)
    promtool("metrics", text=dashboard.get("/metrics").text)
    promtool("rules", "--lint-fatal", RULES)
    used = set(re.findall(r"qdeck_\w+", RULES.read_text()))
    eventually(lambda: used <= {name for name, _, _ in series(dashboard)})
