"""What a reader has besides the file's text: the skill's name, and the files around."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from skillgrid.cases.patterns import paths_matching
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.content import parse_content
from skillgrid.eval_formats.fixture_sources import FixtureSource
from skillgrid.eval_formats.records import Records, unreadable
from skillgrid.formats.archive import check_size
from skillgrid.formats.decoding import decode
from skillgrid.formats.file_map import Binary, FileMap, from_bytes
from skillgrid.formats.paths import relative_path
from skillgrid.formats.skill import names_skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import clip, listed

# A user may well ask about `src/app.py`, so other paths count only where their start shows it.
_TEXT_FILE = re.compile(
    r"""(?ix)
      @? ( [\w./\\-]{1,200} \. (?:md|txt|prompt) )
    | file:// ( \S{1,200} )
    | ( (?:\./)? (?:prompts?|expected|rubrics?|graders?) / [\w./ -]{1,150} \. \w{1,5} )
    """
)
_PATH_IN_COMMAND = re.compile(
    r"(?<![\w.-])[\w.-]++(?:/[\w.-]+)+|(?<![\w-])[\w-]++\.(?:sh|py|[cm]?js|ts)\b"
)
_GRADERS_FOLDER = re.compile(r"(?:\./)?(?:graders?|evals?|assertions?)/")
_FOLDER_OF_WORK = re.compile(r"(?:\./)?(?:src|app|lib|out|outputs?|dist|build)/")
_IMPORT = re.compile(r"""(?:import|from|require\()\s*(?:['"]\./)?(\w[\w.-]{0,99})""")


def read_field_map(pairs: Iterable[str]) -> dict[str, str]:
    """Return our name for each field of a user's, from `theirs=ours`. Raises Invalid."""
    field_map = {}
    for pair in pairs:
        theirs, _, ours = map(words.field_name, pair.rpartition("="))
        if not theirs or ours not in words.MAPPABLE:
            raise Invalid(
                "invalid_request",
                f"The map {clip(pair, 100)!r} must be THEIRS=OURS, where ours is one of"
                f" {', '.join(words.MAPPABLE)}.",
            )
        field_map[theirs] = ours
    return field_map


def text_file_named_by(value: str) -> str | None:
    """Return the path, if the whole value is that of a text file."""
    found = _TEXT_FILE.fullmatch(value.strip())
    return found[found.lastindex or 0].replace("\\", "/") if found else None


@dataclass
class EvalSource:
    fixtures: FixtureSource
    skill_name: str = ""
    field_map: Mapping[str, str] = field(default_factory=dict)
    _size_bytes: int = 0
    _contents: dict[bytes, str | Binary] = field(default_factory=dict)

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.fixtures.eval_path or "").name

    @property
    def folder_name(self) -> str:
        return PurePosixPath(self.fixtures.eval_path or "").parent.name

    def field_name(self, written: object) -> str:
        name = words.field_name(written)
        return self.field_map.get(name, name)

    def is_own_skill(self, name: object) -> bool:
        """Say whether the name is the skill's. With no skill given, any is."""
        return not (name and self.skill_name) or names_skill(name, self.skill_name)

    def read(self, path: str) -> bytes | None:
        """Return a file by its path from the eval file's folder."""
        data = self.fixtures.read(path.replace("\\", "/"))
        # A file counts each time that it is named, as each case gets a copy.
        self._size_bytes += len(data or b"")
        check_size(1, self._size_bytes)
        return data

    def content_of(self, data: bytes) -> str | Binary:
        """Return a file as a case holds it. All the cases that name it share one copy in memory."""
        if data not in self._contents:
            self._contents[data] = from_bytes(data)
        return self._contents[data]

    def overlay(self, folder: str) -> FileMap:
        """Return all that is in a folder beside the eval file, by its path in there."""
        return {path: self.content_of(data) for path, data in self.fixtures.overlay(folder).items()}

    def find(self, path: str) -> bytes | None:
        """Return a file from the eval file's folder or the one above, or where fixtures are."""
        data = self.read(path)
        if data is None:
            data = self.read(f"../{path}")
        return self._fixture(path).get("") if data is None else data

    def text(self, path: str) -> str | None:
        data = self.find(path)
        try:
            return None if data is None else decode(data, path)
        except Invalid as problem:
            raise unreadable(problem.detail) from None

    def required_text(self, path: str) -> str:
        """Return the text of a file that a grader needs. Raises ValueError."""
        text = self.text(path)
        if text is None:
            raise ValueError(f"{path} did not come with it")
        return text

    def document(self, path: str) -> Any:
        """Return the JSON or YAML of a file that is a part of this one, or None if it is absent."""
        text = self.text(path)
        try:
            content = parse_content(text) if text is not None else None
        except Invalid as problem:
            raise unreadable(f"{path}: {problem.detail}") from None
        if content and content.document is None:
            why = content.yaml_problem.detail if content.yaml_problem else "It has no JSON or YAML."
            raise unreadable(f"{path}: {why}")
        return content.document if content else None

    def cases_in(self, patterns: Sequence[Any], records: Records) -> Iterator[tuple[str, Any]]:
        """Yield each file that the patterns name, with its content. An absent one cannot pass."""
        paths = [path for pattern in patterns for path in self.glob(str(pattern))]
        documents = {path: self.document(path) for path in paths}
        if paths and not any(documents.values()):
            named = listed(paths, 3)
            raise unreadable(f"Its cases are in files that did not come with it: {named}.")
        for path, document in documents.items():
            if document is None:
                records.add_absent(path)
            else:
                yield path, document

    def glob(self, pattern: str) -> list[str]:
        """Return the paths that a pattern matches, or else the pattern itself."""
        folder = posixpath.dirname(re.split(r"[*?\[{]", pattern)[0])
        inner = pattern.removeprefix(folder).removeprefix("/")
        if not re.search(r"[*?\[{]", inner) or inner.count("*") + inner.count(",") > 8:
            return [pattern]
        found = paths_matching(inner, self.fixtures.paths_in(folder or "."))
        return [posixpath.join(folder, path) for path in found] or [pattern]

    def files_at(self, path: str, destination: str) -> FileMap:
        """Return a file, or all that is in a folder, by their paths under the destination."""
        if not posixpath.normpath(path).strip("./"):
            return {}  # The folder has the eval file, and with it the answers.
        found = {inner: self.read(f"{path}/{inner}") for inner in self.fixtures.paths_in(path)}
        if not found and (data := self.read(path)) is not None:
            found = {"": data}
        return {
            posixpath.normpath(posixpath.join(destination, inner or ".")): self.content_of(data)
            for inner, data in (found or self._fixture(path)).items()
            if data is not None
        }

    def scripts_of(self, command: str) -> FileMap:
        """Return the files that a grader's command names, with their folders. Raises ValueError."""
        files: FileMap = {}
        for path in dict.fromkeys(_PATH_IN_COMMAND.findall(command)[:20]):
            # What the model is to write must not be brought along.
            if path.startswith("..") or _FOLDER_OF_WORK.match(path):
                continue
            if _GRADERS_FOLDER.match(path) or self.read(path) is not None:
                files |= self._with_its_folder(path)
        for text in [text for path, text in files.items() if "/" not in path]:
            for module in _IMPORT.findall(str(text))[:20]:
                names = (f"{module}{suffix}" for suffix in ("", ".py", ".js"))
                files |= {
                    name: self.content_of(data) for name in names if (data := self.read(name))
                }
        return files

    def _with_its_folder(self, path: str) -> FileMap:
        folder = posixpath.dirname(posixpath.normpath(path))
        for base in ("", "../"):
            if found := self.files_at(base + path, path):
                return (self.files_at(base + folder, folder) if folder else {}) | found
        raise ValueError(f"{path} did not come with it")

    def _fixture(self, path: str) -> dict[str, bytes]:
        try:
            path = relative_path(path)
        except ValueError:
            return {}
        found = self.fixtures.fixture(path)
        return {name.removeprefix(path).removeprefix("/"): data for name, data in found.items()}
