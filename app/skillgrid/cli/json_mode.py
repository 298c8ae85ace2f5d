"""`--json`: standard output has nothing but lines of JSON, and nothing is asked."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import typer

_is_on = ContextVar("json_mode", default=False)


@contextmanager
def json_mode(*, is_on: bool) -> Iterator[None]:
    token = _is_on.set(is_on)
    try:
        yield
    finally:
        _is_on.reset(token)


def in_json_mode() -> bool:
    return _is_on.get()


def can_ask() -> bool:
    """Say whether a person is there to answer. An agent program may have a terminal too."""
    return sys.stdin.isatty() and not in_json_mode()


def print_reply(reply: object, **added: object) -> None:
    """Print one line: a reply of the server's, with any fields that this release does not know."""
    from pydantic_core import to_json

    from skillgrid.client import as_json

    # Each form keeps the spacing that it was released with, as scripts search the line.
    if added:
        print_json(as_json(reply) | as_json(added))
    else:
        typer.echo(to_json(as_json(reply)).decode())


def print_json(value: object, *, stderr: bool = False) -> None:
    """Print one line. The value may hold Pydantic models, dates and paths."""
    from pydantic_core import to_jsonable_python

    typer.echo(json.dumps(value, default=to_jsonable_python), err=stderr)
