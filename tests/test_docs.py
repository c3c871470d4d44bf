import re
import tomllib

import pytest

from queues.config.schema import Settings
from tests.support.processes import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLES = [text for page in PAGES for text in re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: text.split("\n")[0])
def test_every_config_example_loads(example, monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", example):
        monkeypatch.setenv(name, "a-value-from-the-environment")
    given = tomllib.loads(example)
    assert Settings.model_validate(given).model_fields_set == given.keys()


def test_every_setting_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    schema = Settings.model_json_schema()
    keys = {key for each in (schema, *schema["$defs"].values()) for key in each.get("properties", ())}
    assert {key for key in keys if not re.search(rf"[`\[]{key}[`\].]", manual)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_architecture_names_only_files_and_classes_that_exist():
    text = (ROOT / "docs/architecture.md").read_text()
    folders = [ROOT / name for name in ("queues", "static/js", "tests/support")]
    files = [path for folder in folders for path in folder.rglob("*") if "__pycache__" not in path.parts]
    paths = [path.as_posix() + "/" * path.is_dir() for path in [*files, *folders, ROOT / "tests"]]
    source = "".join(path.read_text() for path in files if path.suffix == ".py")
    named = re.findall(r"`([\w/]+(?:/|\.py|\.js|\.lua))`", text)
    classes = re.findall(r"`([A-Z][a-z]\w+)[`.]", text)
    assert len(named) > 50 and len(classes) > 10
    assert [name for name in named if not any(path.endswith(f"/{name}") for path in paths)] == []
    assert [name for name in classes if not re.search(rf"^class {name}\b", source, re.MULTILINE)] == []
