"""The packages that a skill or a suite declares. Only names from a registry are taken."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from skillgrid.formats.decoding import as_text
from skillgrid.formats.plain_yaml import MOST_VALUES
from skillgrid.kit.json_size import has_more_values
from skillgrid.kit.schema import Input
from skillgrid.kit.text import clip

MANIFESTS = ("requirements.txt", "package.json")
MOST_PACKAGES = 500
# A range has no colon or slash, so it is no address. npm takes the rest for paths.
_NPM_PACKAGE = re.compile(
    r"(?P<name>(?:@\w[\w.-]*/)?[A-Za-z0-9][\w.-]*)(?:@(?P<range>(?!\.)[\w.*^~<>=|+ -]*))?", re.ASCII
)
_ARCHIVE = re.compile(r"(?i)\.(?:tgz|tar|gz|bz2|xz|zst|zip|whl)$")
_SCRIPT_METADATA = re.compile(r"(?m)^# /// script *\n((?:#(?: .*)?\n){1,500}?)# /// *$")
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")
_LONGEST_ENTRY = 500


def _python_requirement(written: str) -> str:
    # Every command imports this module, and few skills declare a package.
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import canonicalize_name

    try:
        requirement = Requirement(written)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url or _ARCHIVE.search(requirement.name):
        raise _not_from_registry(written)
    requirement.name = canonicalize_name(requirement.name)
    return str(requirement)


def _npm_package(written: str) -> str:
    found = _NPM_PACKAGE.fullmatch(written.strip())
    if found is None or _ARCHIVE.search(written.strip()):
        raise _not_from_registry(written)
    return found["name"] if found["range"] in (None, "", "*", "latest") else found[0]


def _not_from_registry(written: str) -> ValueError:
    return ValueError(f"{clip(written, 100)!r} is not the name and version of a registry's package")


def _as_set(entries: list[str]) -> list[str]:
    return sorted(set(entries))


_Entry = Annotated[str, Field(max_length=_LONGEST_ENTRY)]


class Packages(Input):
    python: Annotated[
        list[Annotated[_Entry, AfterValidator(_python_requirement)]],
        Field(max_length=MOST_PACKAGES),
        AfterValidator(_as_set),
    ] = []
    """As in requirements.txt, such as `openpyxl>=3.1`."""
    npm: Annotated[
        list[Annotated[_Entry, AfterValidator(_npm_package)]],
        Field(max_length=MOST_PACKAGES),
        AfterValidator(_as_set),
    ] = []
    """Such as `docx@^9`."""

    def __bool__(self) -> bool:
        return bool(self.python or self.npm)

    def __or__(self, other: Self) -> Self:
        if not other:
            return self
        return self.model_copy(
            update={name: _as_set([*own, *getattr(other, name)]) for name, own in self}
        )

    def __str__(self) -> str:
        return ", ".join([*self.python, *(f"{each} (npm)" for each in self.npm)])

    @property
    def npm_ranges(self) -> dict[str, str]:
        """Each npm package's range. Of two ranges for one package, both must hold."""
        ranges: dict[str, str] = {}
        for found in filter(None, map(_NPM_PACKAGE.fullmatch, self.npm)):
            both = f"{ranges.get(found['name'], '')} {found['range'] or ''}"
            ranges[found["name"]] = both.strip()
        return ranges


def _expand_bare_list(packages: Any) -> Any:
    return {"python": packages} if isinstance(packages, list) else packages


PackagesField = Annotated[
    Packages, BeforeValidator(_expand_bare_list, json_schema_input_type=list[str] | Packages)
]
_FIELD = TypeAdapter[Packages](PackagesField)


def read_field(value: Any) -> Packages:
    """Read a `packages` field. Raise ValueError."""
    try:
        return _FIELD.validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "value_error":
            raise ValueError(first["msg"].removeprefix("Value error, ")) from None
        raise ValueError(
            'packages must be a list for Python, or lists under "python" and "npm", of 500 at most'
        ) from None


@dataclass
class Declared:
    packages: Packages = field(default_factory=Packages)
    flaws: list[str] = field(default_factory=list)
    """What is declared, and cannot be installed."""

    def add(self, source: str, value: Any) -> None:
        try:
            self.packages |= read_field(value)
        except ValueError as flaw:
            self.flaws.append(f"{source}: {flaw}.")


def declared_in(files: Mapping[str, bytes], paths: Iterable[str]) -> Declared:
    """Read what the files at these paths declare."""
    declared = Declared()
    for path in paths:
        try:
            declared.add(path, _entries(path, files))
        except (ValueError, RecursionError) as flaw:
            declared.flaws.append(f"{path} cannot be read: {clip(str(flaw), 200)}.")
    return declared


def _entries(path: str, files: Mapping[str, bytes]) -> Any:
    name = posixpath.basename(path)
    if name == "requirements.txt":
        # One too many is enough to have it refused.
        return list(islice(_requirements(path, files, set()), MOST_PACKAGES + 1))
    if name == "package.json":
        if has_more_values(text := _text(path, files), MOST_VALUES):
            raise ValueError(f"it has over {MOST_VALUES:,} keys and values")
        return {"npm": list(_npm_dependencies(json.loads(text)))}
    if name.endswith(".py") or files[path].startswith(b"#!"):
        return _script_dependencies(as_text(files[path]) or "")
    return []


def _text(path: str, files: Mapping[str, bytes]) -> str:
    text = as_text(files[path]) if path in files else None
    if text is None:
        raise ValueError(f"there is no text file {path}")
    return text


def _requirements(path: str, files: Mapping[str, bytes], seen: set[str]) -> Iterator[str]:
    seen.add(path)
    for written in re.finditer(".+", _text(path, files).replace("\\\n", " ")):
        line = re.sub(r"(?:^|\s)#.*|\s--hash[= ]\S+", "", written[0]).strip()
        if include := _INCLUDE.fullmatch(line):
            other = posixpath.normpath(posixpath.join(posixpath.dirname(path), include[1]))
            if other not in seen:
                yield from _requirements(other, files, seen)
        elif line:
            yield line


def _npm_dependencies(manifest: Any) -> Iterator[str]:
    for key in ("dependencies", "devDependencies"):
        ranges = manifest.get(key) or {} if isinstance(manifest, dict) else None
        if not isinstance(ranges, dict):
            raise ValueError(f"it has no object of {key}")
        entries = (f"{name}@{versions}" for name, versions in ranges.items())
        # A skill runs without the tools of its author's own repository.
        yield from entries if key == "dependencies" else filter(_NPM_PACKAGE.fullmatch, entries)


def _script_dependencies(script: str) -> Any:
    """Return the dependencies in a script's inline metadata (PEP 723)."""
    block = _SCRIPT_METADATA.search(script)
    if block is None:
        return []
    return tomllib.loads(re.sub(r"(?m)^# ?", "", block[1])).get("dependencies", [])
