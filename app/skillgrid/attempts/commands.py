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
_WHOLE_FILE_READERS = frozenset(
    {"bat", "cat", "Get-Content", "less", "more", "nl", "strings", "tac"}
)
_LINE_FILTERS = frozenset({"awk", "cut", "grep", "head", "rg", "sed", "tail"})
_NAMES_ONLY = {"-l", "-L", "-c", "-q", "-rl", "-Rl", "--files", "--files-with-matches"}
_KEYWORD = re.compile(r"if|then|elif|else|fi|do|done|while|until|time|sudo|[!{}]")
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
_NOISE = re.compile(r"(?m)(?:^|\s)#.*$|\d?>(?:&\d| */dev/null)|<")
_COUNT = re.compile(r"\d{1,6}")
_LINES_IN_A_GLIMPSE = 20
_LONGEST_PARSED = 20_000


@dataclass(frozen=True)
class ShellCommand:
    program: str
    arguments: list[str]
    folder: str
    piped: bool
    """Whether the command before it is piped into it."""
    piped_to_filter: bool = False

    @property
    def _programs(self) -> list[str]:
        return self.arguments if self.program in ("find", "xargs") else [self.program]

    @property
    def reads(self) -> bool:
        """Whether the command sees the content of the files that it names."""
        names_only = self.program in ("grep", "rg") and not _NAMES_ONLY.isdisjoint(self.arguments)
        return not (_READERS.isdisjoint(self._programs) or names_only)

    @property
    def picks_lines(self) -> bool:
        return self.piped_to_filter or not _LINE_FILTERS.isdisjoint(self._programs)

    @property
    def prints_whole_files(self) -> bool:
        return not (self.picks_lines or _WHOLE_FILE_READERS.isdisjoint(self._programs))

    @property
    def shows_a_glimpse(self) -> bool:
        """Whether it shows only matching lines, or no more than a frontmatter's worth."""
        counts = [
            int(n) for word in self.arguments if "/" not in word for n in _COUNT.findall(word)
        ]
        return self.program in ("grep", "rg") or max(counts, default=0) <= _LINES_IN_A_GLIMPSE

    def goes_into(self, folder_name: str) -> bool:
        """Say whether one of its paths has a folder of this name."""
        name = re.escape(folder_name)
        paths = " ".join([self.folder, *self.arguments])
        if any(map(folder_name.startswith, re.findall(r"/([\w-]{2,200})\*/", paths))):
            return True
        return re.search(rf"(?i)/{name}(?![\w-])|(?<![\w-]){name}/", paths) is not None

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
        if commands and command.piped and command.picks_lines:
            commands[-1] = replace(commands[-1], piped_to_filter=True)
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
