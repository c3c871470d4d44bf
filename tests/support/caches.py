"""Compiled templates and SQL, shared by all the apps and stores that the tests open.

Each would otherwise compile its own, which takes longer than most tests do.
"""

from pathlib import Path

from flask import Flask
from jinja2 import FileSystemBytecodeCache

from queues.store import database

TEMPLATES = Path(__file__).parents[2] / ".pytest_cache/templates"


class StatementCache(dict):
    """SQLAlchemy begins each key with the engine's own dialect object. All of SQLite's are alike."""

    def get(self, key):
        return super().get(key[1:])

    def __setitem__(self, key, compiled):
        super().__setitem__(key[1:], compiled)


def share_templates():
    """Jinja compiles a template again if its text has changed."""
    TEMPLATES.mkdir(parents=True, exist_ok=True)
    Flask.jinja_options = {"bytecode_cache": FileSystemBytecodeCache(str(TEMPLATES))}


def share_statements():
    open_sqlite, statements = database._sqlite, StatementCache()

    def open_with_cache(folder):
        engine = open_sqlite(folder)
        engine.update_execution_options(compiled_cache=statements)
        return engine

    database._sqlite = open_with_cache
