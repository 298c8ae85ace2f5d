"""The programs and imports that a command's output says are not installed."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

_MESSAGES = re.compile(
    r"""(?mx)
    (?:ModuleNotFoundError|ImportError|/python[\d.]*):\ No\ module\ named\ '?([\w-]+)
    | Error(?:\ \[\w+\])?:\ Cannot\ find\ (?:module|package)\ '((?:@[\w.-]+/)?\w[\w.-]*)
    | :\ ([\w.+-]+):\ (?:command\ )?not\ found$
    | ^(?:/usr/bin/)?env:\ \W?([\w.+-]+)\W?:\ No\ such\ file
    """
)
_MOST_NAMES = 10
_LONGEST_NAME = 100


def missing_in(output: str, paths: Collection[str]) -> list[str]:
    """Return the names. One that is among the workspace's `paths` is only in the wrong place."""
    found = dict.fromkeys(each[each.lastindex or 0] for each in _MESSAGES.finditer(output))
    names = [name for name in found if len(name) <= _LONGEST_NAME]
    return not_among(names, paths)[:_MOST_NAMES]


def not_among(names: Collection[str], paths: Collection[str]) -> list[str]:
    if not names:
        return []
    own = {name for path in map(PurePosixPath, paths) for name in (path.name, path.stem)}
    return [name for name in names if name not in own]


def is_named(name: str, text: str) -> bool:
    return re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?!\w)", text) is not None
