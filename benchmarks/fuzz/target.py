"""A parser to fuzz, and the seeds from which its input is made."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import yaml

import skillgrid

_FILE_MARK = re.compile(r"\n==> (.*) <==\n")


@dataclass(frozen=True)
class Shaped:
    """A seed with a structure, which is damaged before it is written as text."""

    document: Any
    write: Callable[[Any], str] = json.dumps


Seed = str | Shaped


@dataclass(frozen=True)
class Target:
    name: str
    source: str
    """A pattern for its modules, whose short strings are the words that mutations put in."""
    parse: Callable[[str], object]
    seeds: Sequence[Seed]
    errors: tuple[type[Exception], ...] = ()
    """Those with which it may refuse an input."""
    is_slow: bool = False
    """Whether each input starts a process."""


@cache
def words_in(source: str) -> list[str]:
    modules = Path(skillgrid.__file__).parent.glob(f"{source}.py")
    texts = [module.read_text() for module in modules]
    return sorted({word for text in texts for word in re.findall(r'"([^"\s]{1,40})"', text)})


def as_yaml(document: Any) -> str:
    try:
        return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False)
    except UnicodeEncodeError:  # Only the slower one can escape half of a surrogate pair.
        return yaml.safe_dump(document, sort_keys=False)


def as_json_lines(document: Any) -> str:
    return "\n".join(map(json.dumps, document if isinstance(document, list) else [document]))


def as_bytes(text: str) -> bytes:
    """Return the bytes that a text stands for. U+DC80 to U+DCFF are those that are not UTF-8."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="surrogatepass")


def from_bytes(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def as_one_text(files: Mapping[str, str]) -> str:
    """Join files as `head` prints them, so that every input is one text."""
    return "".join(f"\n==> {path} <==\n{text}" for path, text in files.items())


def files_in(text: str) -> dict[str, bytes]:
    _, *parts = _FILE_MARK.split(text)
    return dict(zip(parts[::2], map(as_bytes, parts[1::2]), strict=True))


def seeds_of_files(files: Mapping[str, str]) -> list[Seed]:
    """Return the files as one text, and once more with the structure of each that has one."""

    def write(path: str, document: Any) -> str:
        written = json.dumps(document) if path.endswith(".json") else as_yaml(document)
        return as_one_text({**files, path: written})

    shaped = [
        Shaped(yaml.load(text, yaml.CSafeLoader), partial(write, path))
        for path, text in files.items()
        if path.endswith((".json", ".yaml"))
    ]
    return [as_one_text(files), *shaped]
