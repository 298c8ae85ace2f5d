"""What a shell command line asks for, read without running it."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

HOME = "/workspace"
"""The working folder, as a model is told it."""

_SHELLS = ("bash", "sh", "zsh")
_SEE_ONLY_NAMES = frozenset(
    """[ basename chmod cp dirname du echo fd file find ls mkdir mv printf readlink realpath rm
    stat test touch tree wc""".split()  # noqa: SIM905
)
_LONGEST_PARSED = 20_000


@dataclass(frozen=True)
class Command:
    program: str
    arguments: list[str]
    folder: str
    piped: bool
    """Whether it is fed by the command before it."""

    @property
    def sees_contents(self) -> bool:
        return self.program not in _SEE_ONLY_NAMES and "--files" not in self.arguments

    def files_among(self, paths: Iterable[str]) -> list[str]:
        """Those that it names, outright, by a pattern, or inside a script."""
        words = {w for each in self.arguments for w in (each, *re.findall(r"[\w./*~-]+", each))}
        named = {inside_home(word, self.folder) for word in words}
        patterns = [f"/{each}" for each in named if re.search(r"[*?]", each)]
        return [
            path
            for path in paths
            if path in named or any(map(PurePosixPath("/", path).match, patterns))
        ]


def inside_home(path: str, folder: str = "") -> str:
    """Relative to the working folder. One that lies outside starts with `..`."""
    written = re.sub(r"\A(?:~|\$HOME|\$PWD)(?=/|\Z)", HOME, path.replace("\\", "/"))
    return posixpath.relpath(posixpath.join(HOME, folder, written), HOME)


def commands_in(line: str, folder: str = "") -> Iterator[Command]:
    for words, piped in _split(line[:_LONGEST_PARSED]):
        program, arguments = posixpath.basename(words[0]), words[1:]
        if program in _SHELLS and len(arguments) > 1 and re.fullmatch(r"-\w*c", arguments[0]):
            yield from commands_in(arguments[1], folder)
        elif program == "cd":
            folder = inside_home(arguments[0], folder) if arguments else ""
        else:
            yield Command(program, arguments, folder, piped)


def _split(line: str) -> Iterator[tuple[list[str], bool]]:
    lexer = shlex.shlex(
        re.sub(r"\d?>(?:&\d| */dev/null)", "", line), posix=True, punctuation_chars="();|&\n"
    )
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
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
            words, piped = [], token.strip() == "|"
