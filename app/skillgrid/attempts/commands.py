"""A reader of shell command lines, which finds what they ask for without running them."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise
from pathlib import PurePosixPath

HOME = "/workspace"
"""The working folder, as a model is told it."""

_SHELLS = ("bash", "sh", "zsh")
_READERS = frozenset(
    """awk bat cat cut Get-Content grep head less more nl node perl python python3 rg ruby sed
    strings tac tail""".split()  # noqa: SIM905
)
_NAMES_ONLY = {"-l", "-L", "-c", "-q", "-rl", "-Rl", "--files", "--files-with-matches"}
_KEYWORD = re.compile(r"if|then|elif|else|fi|do|done|while|until|time|sudo|[!{}]")
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
_NOISE = re.compile(r"(?m)(?:^|\s)#.*$|\d?>(?:&\d| */dev/null)|<")
_LONGEST_PARSED = 20_000


@dataclass(frozen=True)
class ShellCommand:
    program: str
    arguments: list[str]
    folder: str
    piped: bool
    """Whether the command before it is piped into it."""

    @property
    def reads(self) -> bool:
        """Whether the command sees the content of the files that it names."""
        if self.program in ("find", "xargs"):
            return not _READERS.isdisjoint(self.arguments)
        names_only = self.program in ("grep", "rg") and not _NAMES_ONLY.isdisjoint(self.arguments)
        return self.program in _READERS and not names_only

    def files_among(self, paths: Iterable[str]) -> list[str]:
        """Return the paths that the command names: outright, by a pattern, or inside a script."""
        words = {w for each in self.arguments for w in (each, *re.findall(r"[\w./*~-]+", each))}
        named = {inside_home(word, self.folder) for word in words}
        patterns = [f"/{each}" for each in named if re.search(r"[*?]", each)]
        patterns += [
            name for flag, name in pairwise(self.arguments) if flag == "-name" and name.strip("./")
        ]
        return [
            path
            for path in paths
            if path in named or any(map(PurePosixPath("/", path).match, patterns))
        ]


def inside_home(path: str, folder: str = "") -> str:
    """Return the path relative to the working folder. One outside it starts with `..`."""
    written = re.sub(r"\A(?:~|\$HOME|\$PWD)(?=/|\Z)", HOME, path.replace("\\", "/"))
    return posixpath.relpath(posixpath.join(HOME, folder, written), HOME)


def commands_in(line: str) -> list[ShellCommand]:
    """Split a command line into its commands.

    A reader that gets its file names from a variable or a pipe is given the words before it.
    """
    commands: list[ShellCommand] = []
    for command in _parse(line[:_LONGEST_PARSED], ""):
        uses_variable = any(re.match(r"\$[{\w]", word) for word in command.arguments)
        earlier = [word for each in commands[-3:] for word in (each.program, *each.arguments)]
        if command.reads and (uses_variable or command.program == "xargs"):
            command = replace(command, arguments=[*command.arguments, *earlier][:500], piped=False)
        commands.append(command)
    return commands


def _parse(line: str, folder: str) -> Iterator[ShellCommand]:
    line = _NOISE.sub(" ", line)
    for inner in _SUBSTITUTION.finditer(line):
        yield from _parse(inner[1] or inner[2] or "", folder)
    for words, piped in _split(_SUBSTITUTION.sub("$OUTPUT", line)):
        program, *arguments = list(dropwhile(_KEYWORD.fullmatch, words)) or ["true"]
        if "=" in program:
            arguments = [program.partition("=")[2], *arguments]
            program = "export"
        program = posixpath.basename(program)
        if program in _SHELLS and len(arguments) > 1 and re.fullmatch(r"-\w*c", arguments[0]):
            yield from _parse(arguments[1], folder)
        elif program == "cd":
            folder = inside_home(arguments[0], folder) if arguments else ""
        else:
            yield ShellCommand(program, arguments, folder, piped)


def _split(line: str) -> Iterator[tuple[list[str], bool]]:
    """Yield each command's words, and whether the command before it is piped into it."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars="();|&\n")
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        tokens = list(lexer)
    except ValueError:  # An unclosed quote.
        tokens = line.split()
    words: list[str] = []
    piped = False
    for token in [*tokens, ";"]:
        if not re.fullmatch(r"[();|&\n]+", token):
            words.append(token)
        elif words:
            yield words, piped
            words = []
            piped = token.strip() == "|"
