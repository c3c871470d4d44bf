import os

import pytest

from queues.config.load import load_settings
from queues.errors import Invalid
from tests.support.processes import clean_environment


@pytest.fixture(autouse=True)
def nothing_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in os.environ.keys() - clean_environment().keys():
        monkeypatch.delenv(name)


@pytest.fixture
def load(tmp_path):
    def load_(content="", **flags):
        (tmp_path / "qdeck.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings(**flags)

    return load_


@pytest.fixture
def complaint(load):
    def complain(content="", **flags):
        with pytest.raises(Invalid) as caught:
            load(content, **flags)
        return str(caught.value)

    return complain
