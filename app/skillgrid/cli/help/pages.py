"""Help pages as plain text. Lines break only at spaces, so no flag's name is ever cut."""

import inspect
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from skillgrid.cli.help.contents import (
    COMMANDS_BY_TASK,
    FIRST_COMMANDS,
    FLAGS_BY_TASK,
    examples_of,
)

_NARROWEST, _WIDEST = 60, 100
_LONGEST_TERM = 26
_OWN_OPTIONS = "Options"
_VALUE_NAMES = {"int": "N", "float": "N", "Path": "PATH"}

_Row = tuple[str, str]
"""A term, such as a flag with its value, and what it means."""


def command_page(command: TyperCommand, name: str, parameters: Sequence[Any]) -> str:
    """`name` is the words after `skillgrid`."""
    arguments = [each for each in parameters if isinstance(each, TyperArgument)]
    sections = {"Arguments": [(_value_name(each), _meaning(each)) for each in arguments]}
    return _page(
        usage_of(command, name), command.help, examples_of(name), sections | _options(parameters)
    )


def group_page(group: TyperGroup, name: str, parameters: Sequence[Any]) -> str:
    """`name` is empty for `skillgrid` itself."""
    if name:
        by_task = {"Commands": tuple(group.commands)}
        examples = [each for own in group.commands for each in examples_of(f"{name} {own}")[:1]]
    else:
        by_task, examples = COMMANDS_BY_TASK, list(FIRST_COMMANDS)
    sections = {
        task: [(own, _paragraphs(group.commands[own].help)[0]) for own in names]
        for task, names in by_task.items()
    }
    usage = f"skillgrid {name}".strip() + " COMMAND [OPTIONS]"
    return _page(usage, group.help, examples, sections, _options(parameters))


def usage_of(command: TyperCommand, name: str) -> str:
    words = ["skillgrid", name]
    for each in command.params:
        if isinstance(each, TyperArgument):
            word = _value_name(each) + ("" if each.nargs == 1 else "...")
            words.append(word if each.required else f"[{word}]")
        elif isinstance(each, TyperOption) and each.required:
            words.append(_term(each))
    return " ".join([*words, "[OPTIONS]"])


def _options(parameters: Sequence[Any]) -> dict[str, list[_Row]]:
    options = {each.opts[0]: each for each in parameters if isinstance(each, TyperOption)}
    by_task = {
        task: [options.pop(flag) for flag in flags if _is_usual(options.get(flag), flag)]
        for task, flags in FLAGS_BY_TASK.items()
    }
    return {
        task: [(_term(each), _meaning(each)) for each in own]
        for task, own in ({_OWN_OPTIONS: list(options.values())} | by_task).items()
    }


def _is_usual(option: TyperOption | None, flag: str) -> bool:
    # `pull --version N` is of a skill, and not of Skillgrid.
    return option is not None and (flag != "--version" or option.is_flag)


def _term(option: TyperOption) -> str:
    flags = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
    return flags if option.is_flag else f"{flags} {_value_name(option)}"


def _value_name(parameter: TyperArgument | TyperOption) -> str:
    if parameter.metavar:
        return parameter.metavar
    if isinstance(parameter, TyperArgument):
        return parameter.name.upper()
    last_word = parameter.opts[0].rpartition("-")[2]
    return _VALUE_NAMES.get(parameter.bare_type(), last_word.upper())


def _meaning(parameter: TyperArgument | TyperOption) -> str:
    sentences = [parameter.help or ""]
    if choices := parameter.type_descriptor.choices:
        sentences.append(f"One of: {', '.join(map(_as_typed, choices))}.")
    if "Default" not in sentences[0] and (default := _default(parameter)):
        sentences.append(f"Default: {default}.")
    if parameter.envvar:
        sentences.append(f"Or set {parameter.envvar}.")
    return " ".join(sentences).strip()


def _default(parameter: TyperArgument | TyperOption) -> str:
    if isinstance(parameter.default, bool):
        return "on" if parameter.default else ""
    return "" if parameter.default is None else _as_typed(parameter.default)


def _as_typed(value: object) -> str:
    return str(value.value if isinstance(value, Enum) else value)


def _paragraphs(text: str | None) -> list[str]:
    return [" ".join(each.split()) for each in inspect.cleandoc(text or "").split("\n\n")]


def _page(
    usage: str, about: str | None, examples: Sequence[str], *tables: dict[str, list[_Row]]
) -> str:
    """The sections of each table share one column of terms."""
    parts = [_wrapped(usage, "Usage: ", " " * len("Usage: "))]
    parts += map(_wrapped, _paragraphs(about))
    parts.append(_section("Examples", [f"  {example}" for example in examples]))
    for sections in tables:
        lengths = (len(term) for rows in sections.values() for term, _ in rows)
        term_width = max(length for length in lengths if length <= _LONGEST_TERM)
        parts += [
            _section(heading, list(_lines(rows, term_width)))
            for heading, rows in sections.items()
            if rows
        ]
    return "\n\n".join(parts)


def _section(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([typer.style(f"{heading}:", bold=True), *lines])


def _lines(rows: Sequence[_Row], term_width: int) -> Iterator[str]:
    indent = " " * (term_width + 4)
    for term, meaning in rows:
        if len(term) > term_width:
            yield f"  {term}"
            yield _wrapped(meaning, indent, indent)
        else:
            yield _wrapped(meaning, f"  {term}".ljust(len(indent)), indent)


def _wrapped(text: str, first_indent: str = "", indent: str = "") -> str:
    return textwrap.fill(
        text,
        width=min(max(shutil.get_terminal_size().columns, _NARROWEST), _WIDEST),
        initial_indent=first_indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
