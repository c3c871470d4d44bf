"""Users in Flask's test client, signed in as a browser would be."""

import re

from queues.auth.sign_ins import Origin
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
    app.extensions["deck"].people.add_user(name, Role(role), PASSWORD, "tester")
    browser = new_browser(app)
    assert sign_in(browser, name).status_code == 302
    return browser


def copy_of(browser):
    """Another browser, with the same cookie."""
    app = browser.application
    name, other = app.config["SESSION_COOKIE_NAME"], app.test_client()
    other.set_cookie(name, browser.get_cookie(name).value)
    return other


def begin_sign_in(people, name, secret=PASSWORD):
    """A call that tells who that sign-in stands for by then."""
    origin = Origin("127.0.0.1", "a browser")
    pass_ = people.sign_ins.begin(people.identify(name, secret, origin.address), origin, 10**9)
    return lambda: people.with_pass(pass_, origin)


def script(app, name, role):
    client, token = app.test_client(), app.extensions["deck"].people.add_token(name, Role(role), "tester")
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    return client


def who(page):
    """The name and the role in a page's header."""
    found = re.search(r'title="Role: (\w+)">(.*?)<', page)
    return found and (found[2].replace("&#39;", "'"), found[1])
