"""A stand-in for a shell, where a trial has no workspace. It lists and prints, and runs nothing."""

import re
from collections.abc import Callable, Iterable, Mapping

from skillgrid.attempts.commands import HOME, ShellCommand, inside_home
from skillgrid.formats.file_map import readable

NO_FILE = "/dev/null"
_LISTERS = ("fd", "find", "ls", "rg", "tree")
_SILENT = ("[", "[[", "echo", "export", "for", "printf", "set", "test", "true")


def run_read_only(
    commands: Iterable[ShellCommand], files_for: Callable[[ShellCommand], Mapping[str, bytes]]
) -> str:
    """Return the commands' output. A reader prints its files whole, and pipes change nothing."""
    outputs = [_output(command, files_for(command)) for command in commands]
    return "\n".join(output for output in outputs if output)


def _output(command: ShellCommand, files: Mapping[str, bytes]) -> str:
    if command.reads and (named := command.files_among(files)):
        return "\n".join(readable(files[path]) for path in named)
    if command.piped or command.program in _SILENT or NO_FILE in command.arguments:
        return ""
    if command.program == "pwd":
        return HOME
    if command.program in _LISTERS and not command.reads:
        return _listing(command, files)
    return f"{command.program}: no such file, or not available. This shell only reads files."


def _listing(command: ShellCommand, files: Mapping[str, bytes]) -> str:
    arguments = command.arguments[:1] if command.program == "find" else command.arguments
    named = [each for each in arguments if not re.fullmatch(r"-.*|\d+", each)] or ["."]
    folders = [inside_home(each, command.folder) for each in named]
    prefixes = tuple("" if folder == "." else f"{folder}/" for folder in folders)
    found = {*command.files_among(files), *(path for path in files if path.startswith(prefixes))}
    if not found and "" not in prefixes:
        return f"{command.program}: No such file or directory"
    return "\n".join(f"{HOME}/{path}" for path in sorted(found))
