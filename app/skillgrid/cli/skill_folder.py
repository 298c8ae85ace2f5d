"""Reading a skill and its probes from disk."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from skillgrid.formats.decoding import as_text, decode
from skillgrid.formats.skill import SKILL_FILE, belongs_to_skill
from skillgrid.formats.triggers import read_triggers
from skillgrid.problems import Invalid
from skillgrid.suites.cases import Case

_PROBES = "evals/triggers.json"


@dataclass(frozen=True)
class SkillFolder:
    name: str
    files: dict[str, str]
    cases: list[Case]
    warnings: list[str]


def read_folder(path: Path) -> SkillFolder:
    folder = path.parent if path.is_file() else path
    try:
        return _read(folder)
    except OSError as error:
        raise Invalid("unreadable_file", f"{error.filename}: {error.strerror}.") from None


def _read(folder: Path) -> SkillFolder:
    if not any(entry.name.casefold() == SKILL_FILE.casefold() for entry in folder.iterdir()):
        raise Invalid("skill_file_missing", f"{folder} has no {SKILL_FILE}.")
    if not (folder / _PROBES).is_file():
        raise Invalid(
            "suite_missing",
            f"{folder} has no {_PROBES}. Write one as"
            ' [{"query": "...", "should_trigger": true}, ...].',
        )
    probes = read_triggers((folder / _PROBES).read_bytes(), _PROBES)
    files, warnings = {}, list(probes.warnings)
    for name in _file_names(folder):
        if name.casefold() == SKILL_FILE.casefold():
            files[name] = decode((folder / name).read_bytes(), name)
        elif not (folder / name).resolve().is_relative_to(folder.resolve()):
            warnings.append(f"{name} links outside the skill's folder, and is left out.")
        elif (text := as_text((folder / name).read_bytes())) is None:
            warnings.append(f"{name} is binary, and is left out.")
        else:
            files[name] = text
    return SkillFolder(folder.resolve().name, files, probes.cases, warnings)


def _file_names(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        base = Path(parent).relative_to(folder)
        folders[:] = [name for name in folders if belongs_to_skill((base / name).as_posix())]
        for name in files:
            if belongs_to_skill(path := (base / name).as_posix()) and (folder / path).is_file():
                yield path
