"""Changing a skill's files on disk to those of a version."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from skillgrid.formats.decoding import as_text, encode_like
from skillgrid.kit.problems import Invalid
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.local.skill_place import SkillPlace


@dataclass(frozen=True)
class FileChanges:
    home: Path
    written: dict[Path, bytes]
    removed: list[Path]


def plan_changes(place: SkillPlace, wanted: Mapping[str, bytes]) -> FileChanges:
    """Return what would give the place these files. Raises Invalid if one cannot be written."""
    written = {}
    # The main file last: should a write fail, no text has yet left it.
    for name in sorted(wanted, key=lambda name: name == place.main_path):
        path, data, old = place.path_of(name), wanted[name], place.files.get(name)
        if old is None or not _is_same(old, data):
            with errors_with_path(place.home):
                _check_writable(place.home, path, is_of_skill=old is not None)
            written[path] = data if old is None else _encoded_like(old, data)
    staying = place.files_after(wanted)
    removed = [place.path_of(name) for name in place.files if name not in staying]
    return FileChanges(place.home, written, removed)


def make_changes(changes: FileChanges) -> None:
    for path, data in changes.written.items():
        with errors_with_path(path):
            _replace_file(path, data)
    for path in changes.removed:
        _remove_file(changes.home, path)


def _remove_file(home: Path, path: Path) -> None:
    """Remove a skill's file, and the folders under `home` that this leaves empty."""
    with errors_with_path(path):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.relative_to(home).parents[:-1]:
            (home / folder).rmdir()


def _is_same(old: bytes, new: bytes) -> bool:
    return old == new or ((text := as_text(old)) is not None and text == as_text(new))


def _encoded_like(old: bytes, new: bytes) -> bytes:
    if (text := as_text(new)) is not None:
        with suppress(ValueError):
            return encode_like(old, text)
    return new


def _check_writable(home: Path, path: Path, *, is_of_skill: bool) -> None:
    inside = path.relative_to(home)
    for part in (*reversed(inside.parents[:-1]), inside):
        if (home / part).is_symlink():
            raise _not_writable(f"{part} is a symbolic link. Put a copy there")
        if part != inside and (home / part).exists() and not (home / part).is_dir():
            raise _not_writable(f"{part} is a file, and the version has a folder there. Move it")
    if path.exists() and not is_of_skill:
        raise _not_writable(f"{inside} is in the way, and is not a file of the skill. Move it")


def _not_writable(reason: str) -> Invalid:
    return Invalid("not_writable", f"{reason}. Nothing was written.")


def _replace_file(path: Path, data: bytes) -> None:
    """Write the file whole or not at all. It keeps its mode, and a new script can be run."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".skillgrid-{token_hex(8)}")
    mode = 0o777 if data.startswith(b"#!") else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
