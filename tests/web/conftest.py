import pytest

from queues.web.app import create_app
from tests.support.acting import MAIL, settings_for
from tests.support.processes import TOKEN, eventually


@pytest.fixture
def open_app(server, tmp_path, cleanup):
    def open_(config=MAIL, url=None, **more):
        app = create_app(
            settings_for(url or server.url, tmp_path / "data", config, **{"poll": "100ms"} | more)
        )
        cleanup.callback(app.extensions["deck"].close)
        return app

    return open_


@pytest.fixture
def open_client(open_app):
    """A client with the token, once the first sample is in."""

    def open_(*args, **more):
        client = open_app(*args, **more).test_client()
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {TOKEN}"
        eventually(lambda: "first sample" not in client.get("/api/v1/queues").text)
        return client

    return open_


@pytest.fixture
def client(open_client):
    return open_client()
