import io
import logging
import subprocess

import pytest

from queues.config.load import load_settings
from queues.errors import Invalid
from tests.support.inboxes import SECRET
from tests.support.processes import QDECK, clean_environment

RULE = '[[alert]]\nqueue = "mail"\n'


def refusal(folder, config):
    (folder / "qdeck.toml").write_text(config)
    with pytest.raises(Invalid) as refused:
        load_settings(folder / "qdeck.toml")
    return str(refused.value)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("", "no condition"),
        ("depth_abov = 1", "did you mean 'depth_above'"),
        ("depth_above = -1", "depth_above"),
        ("depth_above = true", "depth_above"),
        ('growing_for = "0s"', "growing_for"),
        ('held_above = "long"', "held_above"),
        ('built_in_off = ["stall"]', "some of growing, stalled, new-dead"),
        ('depth_above = 1\nseverity = "urgent"', "'critical', 'error', 'warning' or 'info'"),
        ("built_in_off = true", "built_in_off"),
        ("built_in_off = []", "no condition"),
        ('depth_above = 1\nfor = "soon"', "not a duration"),
        ('depth_above = 1\nnotify = ["pager"]', "no route is named 'pager'"),
        (f'depth_above = 1\nnotify = ["json://127.0.0.1/{SECRET}"]', "[notify.routes]"),
    ],
)
def test_a_wrong_rule_is_refused_by_name(tmp_path, lines, words):
    text = refusal(tmp_path, f"{RULE}dead_above = 0\n{RULE}{lines}")
    assert "alert #2" in text
    assert words in text
    assert SECRET not in text


@pytest.mark.parametrize("url", ["nosuch://{}", "{}", "json://", "slack://{}", "json://[{}", "tgram://{}"])
def test_a_wrong_url_is_refused_by_place_and_never_quoted(tmp_path, url, cleanup):
    # caplog also listens to loggers that do not propagate, which a real log never hears.
    handler = logging.StreamHandler(log := io.StringIO())
    logging.root.addHandler(handler)
    cleanup.callback(logging.root.removeHandler, handler)
    text = refusal(tmp_path, f'[notify.routes]\npager = ["json://127.0.0.1", "{url.format(SECRET)}"]')
    assert "pager #2" in text
    assert SECRET not in text + log.getvalue()


@pytest.mark.parametrize(
    "line",
    [
        'webhooks = ["json://127.0.0.1/{}"]',
        'webhooks = ["http://127.0.0.1:{}"]',
        'urls = ["alertmanager+http:///{}"]',
        'urls = ["opsgenie://{}?endpoint=127.0.0.1"]',
        'urls = ["pagerduty://a@{}?endpoint="]',
    ],
)
def test_a_wrong_webhook_or_endpoint_is_refused_and_never_quoted(tmp_path, line):
    text = refusal(tmp_path, "[notify]\n" + line.format(SECRET))
    assert "should be an http:// or https:// URL" in text
    assert SECRET not in text


def test_serve_stops_at_a_wrong_url_without_printing_it(tmp_path, server):
    variables = clean_environment(QDECK_NOTIFY_URL=f"slack://{SECRET}", REDIS_URL=server.url)
    command = [QDECK, "serve", "--port", "0", "--data", tmp_path]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "QDECK_NOTIFY_URL" in done.stderr
    assert SECRET not in done.stdout + done.stderr
