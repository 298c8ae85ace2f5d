"""What an edit on disk has touched, found by comparing what a run would read before and after."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillgrid.local.discovery import FoundSkills
from skillgrid.local.eval_files import EvalFile, LocalSkill
from skillgrid.local.skill_folder import home_of

# What editors and shells leave about. Hidden files, such as Vim's, are no part of a skill anyway.
_LITTER = re.compile(
    r"(?:^|/)(?:#[^/]*#|4913|nohup\.out|sed[A-Za-z0-9]{6})$"
    r"|(?:~|\.(?:sw[a-p]|tmp|bak|orig|crswap|kate-swp)|___jb_(?:tmp|old)___|\.tmp\.[\w.]+)$"
)

IsOutput = Callable[[Path, bytes], bool]
"""Says whether Skillgrid itself wrote the file of this path and content."""
Catalog = frozenset[tuple[str, str]]
"""The name and description of each of a skill's competitors."""


@dataclass(frozen=True)
class Reading:
    """The skills as they were read at one time."""

    found: FoundSkills
    catalogs: Mapping[Path, Catalog] = field(default_factory=dict)


@dataclass(frozen=True)
class Edit:
    skill: LocalSkill
    """With only the eval files that must run again."""
    changed: list[str]
    """What changed, for people: paths, or a phrase."""


class Edits:
    """Remembers each skill as it last ran, also while it is broken or gone."""

    def __init__(self, is_output: IsOutput) -> None:
        self._is_output = is_output
        self._known: dict[Path, tuple[LocalSkill, Catalog]] = {}

    def take(self, reading: Reading) -> list[Edit]:
        """Return what has changed since the last reading, and remember this one."""
        edits = []
        for local in reading.found.skills:
            catalog = reading.catalogs.get(local.path, frozenset())
            edit = self._edit_of(local, catalog)
            self._known[local.path] = (local, catalog)
            if edit and edit.skill.evals:
                edits.append(edit)
        return edits

    def _edit_of(self, local: LocalSkill, catalog: Catalog) -> Edit | None:
        if local.path not in self._known:
            is_copy = self._is_output(local.path, b"")
            return None if is_copy else Edit(local, [str(local.path)])
        before, catalog_before = self._known[local.path]
        files = [
            file
            for file in _changed_eval_files(before.evals, local.evals)
            if not self._is_output(file.path, (file.read.text or "").encode())
        ]
        eval_paths = [str(file.path) for file in files]
        if own := self._changed_files(before, local):
            return Edit(local, [*own, *eval_paths])
        if catalog != catalog_before:
            return Edit(local, [f"the competitors of {local.slug}", *eval_paths])
        return Edit(replace(local, evals=files), eval_paths)

    def _changed_files(self, before: LocalSkill, after: LocalSkill) -> list[str]:
        old, new = before.skill.files, after.skill.files
        names = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
        home = home_of(after.path)
        return [
            str(home / name)
            for name in names
            if name == after.skill.main_path
            or not (_LITTER.search(name) or self._is_output(home / name, new.get(name, b"")))
        ]


def _changed_eval_files(before: Sequence[EvalFile], after: Sequence[EvalFile]) -> list[EvalFile]:
    known = {file.path: _meaning_of(file) for file in before}
    return [file for file in after if known.get(file.path) != _meaning_of(file)]


def _meaning_of(file: EvalFile) -> object:
    """A comment or a change of layout is no reason to run again. Fixtures are in the cases."""
    read = file.read
    cases = [
        case.model_copy(
            update={"files": _without_litter(case.files), "setup": _without_litter(case.setup)}
        )
        for case in read.cases
    ]
    return cases, _without_litter(read.setup), read.packages, read.kind, read.repeats


def _without_litter(files: Mapping[str, object]) -> dict[str, object]:
    return {path: data for path, data in files.items() if not _LITTER.search(path)}
