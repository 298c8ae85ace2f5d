"""Whether a file holds a skill, whatever its path or name."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from skillgrid.formats.archive import is_zip, unpack_all
from skillgrid.formats.decoding import as_text
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import one_line, words_of

_PHRASE_WORDS = 4
# Over half, as skills from one template have many phrases in common.
_SHARE_OF_A_COPY = 0.6
# A shorter body could stand in any text by chance.
_FEWEST_PHRASES = 2
_SHORTEST_PART = 30


class Likeness:
    """Finds a skill's main file by its name or description, and with `by_content` by its body."""

    def __init__(self, skill: Skill, *, by_content: bool) -> None:
        self._skill = skill
        self._by_content = by_content
        self._seen: dict[bytes, bool] = {}

    @cached_property
    def _phrases(self) -> set[tuple[str, ...]]:
        return set(_phrases_of(words_of(self._skill.body)))

    @cached_property
    def _parts(self) -> set[bytes]:
        skill = self._skill
        # Its other files may be what a case is meant to work on.
        parts = (data for path, data in skill.resources.items() if _is_instruction(path, skill))
        return {_spaced_alike(data) for data in parts if len(data) >= _SHORTEST_PART}

    def is_copy(self, other: Skill) -> bool:
        if self._is_headed_alike(other):
            return True
        return self._by_content and any(map(self._holds_body, other.files.values()))

    def copies_in(self, files: Mapping[str, bytes]) -> dict[str, list[str]]:
        """Return each file that holds the skill, and the paths that go with it."""
        copies: dict[str, list[str]] = {}
        taken: set[str] = set()
        # A folder's main file comes before what lies beneath it.
        for path in sorted(files, key=lambda path: (not self._is_main(path), path.count("/"))):
            if path not in taken and self._holds_skill(path, files[path]):
                copies[path] = self._belonging_to(path, files)
                taken.update(copies[path])
        return copies

    def _is_main(self, path: str) -> bool:
        return posixpath.basename(path).casefold() == self._skill.main_path.casefold()

    def _holds_skill(self, path: str, data: bytes) -> bool:
        if self._by_content and is_zip(data):
            with suppress(Invalid):
                members = unpack_all(data).items()
                return any(self._holds_skill(*each) for each in members if not is_zip(each[1]))
        if self._is_main(path) and self._is_a_version(path, data):
            return True
        return self._by_content and (_spaced_alike(data) in self._parts or self._holds_body(data))

    def _is_a_version(self, path: str, data: bytes) -> bool:
        folder, name = posixpath.split(path)
        try:
            other = read_skill({name: data}, posixpath.basename(folder) or None)
        except Invalid:
            return False
        return self._is_headed_alike(other)

    def _is_headed_alike(self, other: Skill) -> bool:
        if other.folder_name == self._skill.folder_name:
            return True
        description = one_line(self._skill.description)
        return self._by_content and bool(description) and one_line(other.description) == description

    def _holds_body(self, data: bytes) -> bool:
        if len(self._phrases) < _FEWEST_PHRASES:
            return False
        if data not in self._seen:
            shared = self._phrases.intersection(_phrases_of(words_of(as_text(data) or "")))
            self._seen[data] = len(shared) >= _SHARE_OF_A_COPY * len(self._phrases)
        return self._seen[data]

    def _belonging_to(self, path: str, files: Mapping[str, bytes]) -> list[str]:
        folder = posixpath.dirname(path)
        if folder and self._is_main(path):
            return [each for each in files if each.startswith(f"{folder}/")]
        # Other files share this folder, so only the skill's own go.
        beside = {posixpath.join(folder, own): data for own, data in self._skill.resources.items()}
        return [path, *(p for p, data in beside.items() if p != path and files.get(p) == data)]


def _is_instruction(path: str, skill: Skill) -> bool:
    return path in skill.scripts or path.startswith(("references/", "reference/"))


def _spaced_alike(data: bytes) -> bytes:
    return data.replace(b"\r", b"").strip()


def _phrases_of(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False)
