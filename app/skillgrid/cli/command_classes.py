"""How commands differ from Typer's own: in their help, and in how `--json` reports errors."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from skillgrid.cli.exits import ExitCode, report_problem, reporting_problems
from skillgrid.cli.help.pages import command_page, group_page, usage_of
from skillgrid.cli.json_mode import in_json_mode, json_mode
from skillgrid.kit.problems import Invalid

# Typer does not export the class of the context that these methods are given.
_Context = Any


class Command(TyperCommand):
    def get_help(self, ctx: _Context) -> str:
        return command_page(self, _name_in(ctx), self.get_params(ctx))

    def get_usage(self, ctx: _Context) -> str:
        return f"Usage: {usage_of(self, _name_in(ctx))}"


class Group(TyperGroup):
    def get_help(self, ctx: _Context) -> str:
        return group_page(self, _name_in(ctx), self.get_params(ctx))

    def parse_args(self, ctx: _Context, args: list[str]) -> list[str]:
        if not (args or ctx.resilient_parsing):
            # On standard output, where Typer's plain help would go to standard error.
            typer.echo(self.get_help(ctx))
            raise typer.Exit(ExitCode.BAD_INPUT)
        return super().parse_args(ctx, args)


class TopGroup(Group):
    def main(self, args: Sequence[str] | None = None, *others: Any, **named: Any) -> Any:
        # Known before the parsing, so that a mistyped flag is reported as JSON too.
        flags = takewhile(lambda word: word != "--", sys.argv[1:] if args is None else args)
        with json_mode(is_on="--json" in flags):
            return super().main(args, *others, **named)

    def parse_args(self, ctx: _Context, args: list[str]) -> list[str]:
        with _reporting_bad_usage():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: _Context) -> Any:
        with _reporting_bad_usage(), reporting_problems():
            return super().invoke(ctx)


def use_own_classes(app: typer.Typer) -> None:
    """Give these classes to every command and group under the app."""
    for command in app.registered_commands:
        command.cls = Command
    for group in app.registered_groups:
        group.cls = Group
        if group.typer_instance:
            use_own_classes(group.typer_instance)


@contextmanager
def _reporting_bad_usage() -> Iterator[None]:
    """With `--json`, report it as any other problem. Typer would have the last line otherwise."""
    try:
        yield
    except typer.TyperException as error:
        if not in_json_mode():
            raise
        report_problem(Invalid("invalid_usage", error.format_message()))
        raise typer.Exit(ExitCode.BAD_INPUT) from None


def _name_in(ctx: _Context) -> str:
    """Return the words after the program's name, such as `token create`."""
    return f"{_name_in(ctx.parent)} {ctx.info_name}".strip() if ctx.parent else ""
