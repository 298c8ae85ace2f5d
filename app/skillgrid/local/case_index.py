"""Which cases of a plugin's folder of cases may be for which skill.

A case is read for one skill at a time. With this, each skill reads only those that may be its own.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from skillgrid.eval_formats.reader import SuiteFile, read_suite
from skillgrid.eval_formats.sharing import assets_named
from skillgrid.formats.archive import check_size
from skillgrid.kit.problems import Invalid
from skillgrid.local.eval_places import EvalPlace
from skillgrid.local.on_disk import DiskFixtures

_NO_SKILL = "no-skill-in-particular"


@dataclass
class CaseIndex:
    skills: Collection[str]
    """The folder names of the skills that lie side by side."""
    parts: set[Path] = field(default_factory=set)
    """The files that the cases have their prompts, graders and the like in."""
    fixtures: set[Path] = field(default_factory=set)
    _for_any: set[Path] = field(default_factory=set)
    _by_tag: defaultdict[str, set[Path]] = field(default_factory=lambda: defaultdict(set))
    _by_start: defaultdict[str, set[Path]] = field(default_factory=lambda: defaultdict(set))

    def fill(self, place: EvalPlace, home: Path, field_map: Mapping[str, str]) -> None:
        for file in place.files:
            source = DiskFixtures(file.resolve(), home, {})
            try:
                check_size(1, file.stat().st_size)
                read = read_suite(file.read_bytes(), _NO_SKILL, source, field_map)
                self._add(file, read, file.relative_to(place.path).parts, source.parts_read)
            except (Invalid, OSError):
                self._for_any.add(file)
            self.parts.update(set(source.parts_read) - {source.eval_file})
            self.fixtures.update(set(source.paths_read) - set(source.eval_file.parents))

    def files_for(self, names: Sequence[str]) -> set[Path]:
        """Return all the cases that name the skill or no skill, and perhaps some others."""
        files = set(self._for_any)
        for name in names:
            files |= self._by_start.get(name, set())
            # A tag may come from a pattern, which a longer name matches too.
            files.update(*(found for tag, found in self._by_tag.items() if tag in name.casefold()))
        return files

    def _add(
        self, file: Path, read: SuiteFile, folders: Sequence[str], parts: Sequence[Path]
    ) -> None:
        for case in read.cases:
            if tags := [tag.partition(":")[2] for tag in assets_named(case)]:
                is_placed = all(tag in self.skills for tag in tags)
                is_placed = is_placed and not _has_alternatives(tags, [file, *parts])
                for tag in tags:
                    self._by_tag[tag.casefold()].add(file)
            else:
                starts = {s for text in (case.key, *case.tags, *folders) for s in starts_of(text)}
                is_placed = any(start in self.skills for start in starts) and not case.blocker
                for start in starts:
                    self._by_start[start].add(file)
            if not is_placed:
                self._for_any.add(file)


def starts_of(text: str) -> list[str]:
    """Return the names that a text starts with, the longest last: `a-b` gives `a` and `a-b`."""
    return list(accumulate(text.split("-"), "{}-{}".format))


def _has_alternatives(tags: Sequence[str], files: Iterable[Path]) -> bool:
    """Say whether a tag may be the first of several, from a pattern such as `pdf|docx`."""
    texts = (file.read_text(errors="replace") for file in files if file.is_file())
    lines = (line for text in texts for line in text.splitlines() if "|" in line)
    return any(tag in line for line in lines for tag in tags)
