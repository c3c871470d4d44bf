"""Rules for the source as a whole."""

import ast
import re
from collections import defaultdict

import pytest

from queues.layouts import LAYOUTS
from tests.support.processes import ROOT

_NAMES = "|".join(LAYOUTS)
_CLASSES = "|".join(type(each).__name__ for each in LAYOUTS.values())
_NAME = rf"""(?:["'](?:{_NAMES})["']|(?:\w+\.)?(?:PLAIN|(?:{_CLASSES})\.name)\b)"""
LAYOUT_TEST = re.compile(
    rf"""layout(?:\.name|\.reads)?["'\])]* (?:==|!=|in|not in) [(\[{{]?{_NAME}"""
    rf"|isinstance\(.*, [\w.| ]*\b(?:{_CLASSES})\b"
    rf"|LAYOUTS\[{_NAME}"
)


def sources():
    """A migration is left out, since it reads what an earlier release stored."""
    return [path for path in (ROOT / "queues").rglob("*.py") if "migrations" not in path.parts]


def test_only_the_layouts_know_each_others_names_and_classes():
    paths = [path for path in sources() if "layouts" not in path.relative_to(ROOT).parts]
    paths += (ROOT / "templates").rglob("*.html")
    found = [(path.name, match) for path in paths for match in LAYOUT_TEST.findall(path.read_text())]
    assert (found, len(paths) > 100) == ([], True)


@pytest.mark.parametrize(
    "line",
    [
        'if queue.layout == "rq":',
        "{% if plan.queue.layout not in ('bull', 'bullmq') %}",
        "reading.layout != shapes.PLAIN",
        "layout.name == Stream.name",
        "isinstance(selection.layout, Sidekiq | Resque)",
        'LAYOUTS["celery"]',
    ],
)
def test_such_a_test_would_be_noticed(line):
    assert LAYOUT_TEST.search(line)


def test_the_catalog_reads_only_its_own_records_in_the_store():
    texts = [path.read_text() for path in (ROOT / "queues" / "catalog").rglob("*.py")]
    assert {name for text in texts for name in re.findall(r"\bstore\.(\w+)", text)} == {"catalog", "clock"}


def test_no_two_classes_share_a_name():
    modules = defaultdict(list)
    for path in sources():
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef):
                modules[node.name.lstrip("_")].append(path.name)
    assert "Deck" in modules
    assert {name: files for name, files in modules.items() if len(files) > 1} == {}
