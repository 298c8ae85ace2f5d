"""The programs and imports that a command's output says are not installed."""

import re
from collections.abc import Collection
from itertools import islice
from pathlib import PurePosixPath

_MESSAGES = re.compile(
    r"""(?mx)
    (?:ModuleNotFoundError|ImportError|/python[\d.]*):\ No\ module\ named\ '?([\w-]+)
    | Error(?:\ \[\w+\])?:\ Cannot\ find\ (?:module|package)\ '((?:@[\w.-]+/)?\w[\w.-]*)
    | :\ ([\w.+-]+):\ (?:command\ )?not\ found$
    | ^(?:/usr/bin/)?env:\ \W?([\w.+-]+)\W?:\ No\ such\ file
    """
)
# The packages that go by another name than their import's, beyond a "py" before it.
_PACKAGE_OF = {
    "bs4": "beautifulsoup4?",
    "cv2": "opencv",
    "fitz": "pymupdf",
    "PIL": "pillow",
    "sklearn": "scikit-learn",
}
_MOST_MESSAGES = 50
_MOST_NAMES = 10
_LONGEST_NAME = 100


def missing_in(output: str, paths: Collection[str], printed: Collection[bytes] = ()) -> list[str]:
    """Return the names, but not from a message that stands in one of the `printed` files.

    One that is among the workspace's `paths` is only in the wrong place.
    """
    messages = islice(_MESSAGES.finditer(output), _MOST_MESSAGES)
    real = (each for each in messages if not any(each[0].encode() in data for data in printed))
    found = dict.fromkeys(each[each.lastindex or 0] for each in real)
    names = [name for name in found if len(name) <= _LONGEST_NAME]
    return not_among(names, paths)[:_MOST_NAMES]


def not_among(names: Collection[str], paths: Collection[str]) -> list[str]:
    if not names:
        return []
    own = {name for path in map(PurePosixPath, paths) for name in (path.name, path.stem)}
    return [name for name in names if name not in own]


def is_named(name: str, text: str) -> bool:
    """Say whether the text names a program or an import, or the package that has it."""
    spellings = [re.escape(name).replace("_", "[_-]"), _PACKAGE_OF.get(name, "(?!)")]
    pattern = rf"(?i)(?<![\w-])(?:py|python-)?(?:{'|'.join(spellings)})(?!\w)"
    return re.search(pattern, text) is not None
