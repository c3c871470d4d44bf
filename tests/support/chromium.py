"""The browser of the tests and benchmarks."""

import os
import shutil

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def launch_chromium(playwright):
    """The headless shell has the same engine, and builds no toolbar for each page, which halves the cost."""
    program = os.environ.get("TEST_CHROMIUM") or shutil.which("chromium-headless-shell")
    assert program, "Chromium is missing: run the tests with ./run test, or set TEST_CHROMIUM"
    return playwright.chromium.launch(executable_path=program, args=QUIET)
