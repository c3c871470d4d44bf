"""Single sign-on through oidc-provider-mock, a provider that this project did not write."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.test_actions import DEAD, press
from tests.support.operations import MAIL
from tests.support.processes import ROOT, clean_environment, eventually, free_port

KIM = {"sub": "kim", "email": "kim@example.com", "groups": ["on-call"]}


@pytest.fixture
def issuer(cleanup):
    """It needs an older Authlib than qdeck's, so it has a folder and a process of its own."""
    folder, port = Path(os.environ.get("TEST_OIDC_PROVIDER", ROOT / ".tools/oidc-provider")), free_port()
    assert folder.is_dir(), (
        "The provider is missing: run the tests with ./run test, or set TEST_OIDC_PROVIDER"
    )
    command = [sys.executable, "-m", "oidc_provider_mock", "--port", str(port), "--require-nonce", "true"]
    environment = clean_environment(PYTHONPATH=str(folder))
    process = cleanup.enter_context(
        subprocess.Popen([*command, "--user-claims", json.dumps(KIM)], env=environment)
    )
    cleanup.callback(process.kill)

    def answers():
        assert process.poll() is None, "the provider did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(answers, 60)
    return f"http://127.0.0.1:{port}"


@pytest.mark.slow
def test_two_links_each_lead_to_their_own_page(issuer, serve, browser, cleanup):
    dashboard = serve(
        f'oidc = {{issuer = "{issuer}", client_id = "qdeck", client_secret = "secret"}}\n'
        f'roles = {{"group:on-call" = "operator"}}\n{MAIL}'
    )
    context = browser.new_context(base_url=dashboard.url)
    cleanup.callback(context.close)
    # The provider's page links to a style sheet on the internet.
    context.route(lambda url: not url.startswith((issuer, dashboard.url)), lambda route: route.abort())
    tabs = {path: context.new_page() for path in (DEAD, "/activity")}
    for path, tab in tabs.items():
        tab.goto(path)
        tab.get_by_role("link", name="Use single sign-on").click()
    for path, tab in tabs.items():
        press(tab, "kim")
        expect(tab).to_have_url(dashboard.url + path)
        expect(tab.get_by_title("Role: operator")).to_have_text("kim@example.com")
