"""Commands that manage users and API tokens."""

import json
import sys
from datetime import UTC, datetime

import click

from queues.cli.options import with_deck
from queues.cli.progress import operator
from queues.deck import Deck
from queues.model.role import Role
from queues.store.people import ApiToken, User

ROLE = click.Choice([role.value for role in Role], case_sensitive=False)


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))


def _show(records: list[User] | list[ApiToken], as_json: bool) -> None:
    rows = [{"name": each.name, "role": each.role} for each in records]
    click.echo(
        json.dumps(rows)
        if as_json
        else "\n".join(f"{row['role']:<9} {row['name']}" for row in rows) or "None."
    )


@click.group()
def user() -> None:
    """Manage users. A password is asked for, or read from standard input."""


@user.command("add")
@click.argument("name")
@click.option("--role", type=ROLE, required=True)
@with_deck
def add_user(deck: Deck, name: str, role: str, as_json: bool) -> None:
    """Add a user."""
    deck.people.add_user(name, Role(role), _password(), operator())
    _show(deck.people.records.users(), as_json)


@user.command("change")
@click.argument("name")
@click.option("--role", type=ROLE)
@click.option("--password", is_flag=True, help="Set a new password, which ends the user's sign-ins.")
@with_deck
def change_user(deck: Deck, name: str, role: str | None, password: bool, as_json: bool) -> None:
    """Change a user's role or password."""
    deck.people.change_user(name, Role(role) if role else None, _password() if password else None, operator())
    _show(deck.people.records.users(), as_json)


@user.command("remove")
@click.argument("name")
@with_deck
def remove_user(deck: Deck, name: str, as_json: bool) -> None:
    """Remove a user, which ends their sign-ins. Single sign-on refuses the name too."""
    deck.people.remove_user(name, operator())
    _show(deck.people.records.users(), as_json)


@user.command("follow-provider")
@click.argument("name")
@with_deck
def follow_provider(deck: Deck, name: str, as_json: bool) -> None:
    """Let single sign-on decide again about a user who was removed or given a role."""
    deck.people.follow_provider(name, operator())
    _show(deck.people.records.users(), as_json)


@user.command("sign-ins")
@click.argument("name")
@click.option("--end", is_flag=True, help="End them all.")
@with_deck
def sign_ins(deck: Deck, name: str, end: bool, as_json: bool) -> None:
    """List the browsers in which a user, or "admin token", is signed in."""
    if end:
        deck.people.end_sign_ins(name, None, operator())
    found = deck.people.open_sign_ins(name)
    if as_json:
        fields = ("began_at", "until", "address", "browser")
        click.echo(json.dumps([{field: getattr(each, field) for field in fields} for each in found]))
        return
    for each in found:
        began = datetime.fromtimestamp(each.began_at, UTC).isoformat(timespec="seconds")
        click.echo(f"{began}  {each.address}  {each.browser!r}")
    if not found:
        click.echo("None.")


@user.command("ls")
@with_deck
def list_users(deck: Deck, as_json: bool) -> None:
    """List the users."""
    _show(deck.people.records.users(), as_json)


@click.group()
def token() -> None:
    """Manage API tokens."""


@token.command("add")
@click.argument("name")
@click.option("--role", type=ROLE, required=True)
@with_deck
def add_token(deck: Deck, name: str, role: str, as_json: bool) -> None:
    """Make a token, and print it this once."""
    made = deck.people.add_token(name, Role(role), operator())
    click.echo(json.dumps({"token": made}) if as_json else made)


@token.command("revoke")
@click.argument("name")
@with_deck
def revoke_token(deck: Deck, name: str, as_json: bool) -> None:
    """Revoke a token."""
    deck.people.revoke_token(name, operator())
    _show(deck.people.records.tokens(), as_json)


@token.command("ls")
@with_deck
def list_tokens(deck: Deck, as_json: bool) -> None:
    """List the tokens."""
    _show(deck.people.records.tokens(), as_json)
