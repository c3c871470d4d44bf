"""Users in Flask's test client, signed in as a browser would be."""

import re

from queues.model.role import Role

PASSWORD = "correct horse battery"


def csrf(page):
    return re.search(r'"X-CSRFToken": "(.*?)"', page)[1]


def new_browser(app, address="127.0.0.1"):
    browser = app.test_client()
    browser.environ_base["REMOTE_ADDR"] = address
    browser.environ_base["HTTP_X_CSRFTOKEN"] = csrf(browser.get("/signin").text)
    return browser


def sign_in(browser, name, secret=PASSWORD):
    return browser.post("/signin", data={"name": name, "secret": secret})


def user(app, name, role):
    app.extensions["deck"].people.add_user(name, Role(role), PASSWORD)
    browser = new_browser(app)
    assert sign_in(browser, name).status_code == 302
    return browser


def script(app, name, role):
    client, token = app.test_client(), app.extensions["deck"].people.add_token(name, Role(role), "tester")
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    return client


def who(page):
    """The name and the role in a page's header."""
    found = re.search(r'title="Role: (\w+)">(.*?)<', page)
    return found and (found[2].replace("&#39;", "'"), found[1])
