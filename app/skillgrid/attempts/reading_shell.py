"""A stand-in for a shell, where a trial has no workspace. It lists and prints, and runs nothing."""

import re
from collections.abc import Mapping

from skillgrid.attempts.commands import HOME, Command, commands_in, inside_home
from skillgrid.formats.file_map import readable

_PRINTERS = ("awk", "bat", "cat", "head", "less", "more", "nl", "sed", "tail", "Get-Content")
_LISTERS = ("fd", "find", "ls", "rg", "tree")


def pretend_to_run(line: str, files: Mapping[str, bytes]) -> str:
    """A file is printed whole, whatever range was asked for, and a pipe changes nothing."""
    outputs = (_output(command, files) for command in commands_in(line) if not command.piped)
    return "\n".join(filter(None, outputs))


def _output(command: Command, files: Mapping[str, bytes]) -> str:
    if command.program == "pwd":
        return HOME
    if command.program in _LISTERS and not command.sees_contents:
        return _listing(command, files)
    if command.program not in _PRINTERS:
        return f"{command.program}: not available. This shell can only list and print files."
    printed = [readable(files[path]) for path in command.files_among(files)]
    return "\n".join(printed) if printed else f"{command.program}: No such file or directory"


def _listing(command: Command, files: Mapping[str, bytes]) -> str:
    arguments = command.arguments[:1] if command.program == "find" else command.arguments
    named = [each for each in arguments if not re.fullmatch(r"-.*|\d+", each)] or ["."]
    folders = [inside_home(each, command.folder) for each in named]
    prefixes = tuple("" if folder == "." else f"{folder}/" for folder in folders)
    found = {*command.files_among(files), *(path for path in files if path.startswith(prefixes))}
    if not found and "" not in prefixes:
        return f"{command.program}: No such file or directory"
    return "\n".join(f"{HOME}/{path}" for path in sorted(found))
