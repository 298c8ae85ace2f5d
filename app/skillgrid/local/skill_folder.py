"""Reading a skill from disk: a folder, a zip, or one Markdown file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillgrid.formats.archive import Folder, check_size, is_zip, unpack
from skillgrid.formats.paths import belongs_to_skill
from skillgrid.formats.skill import SKILL_FILE, type_of
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType


@contextmanager
def errors_with_path(path: Path) -> Iterator[None]:
    """Put the path in front of any refusal, and turn an OSError into one."""
    try:
        yield
    except OSError as error:
        raise Invalid("unreadable_file", f"{error.filename or path}: {error.strerror}.") from None
    except Invalid as problem:
        raise Invalid(problem.code, f"{path}: {problem.detail}") from None


def home_of(path: Path) -> Path:
    """Return a skill's folder, from that folder or from a file in it."""
    return path if path.is_dir() else path.parent


def main_file_of(path: Path) -> Path:
    """Return the file that edits are written to."""
    if path.is_dir():
        mains = sorted(entry for entry in path.iterdir() if type_of(entry.name))
        return min(mains, key=lambda entry: type_of(entry.name) is not SkillType.SKILL)
    if is_zip(path.read_bytes()):
        raise Invalid("not_writable", f"{path} is a zip. Unpack it, so that it can be edited.")
    return path


def read_folder(path: Path) -> Folder:
    if path.is_dir() or (type_of(path.name) is SkillType.SKILL and path.exists()):
        return _read_directory(home_of(path))
    check_size(1, path.stat().st_size)
    data = path.read_bytes()
    if is_zip(data):
        folder = unpack(data)
        return Folder(folder.name or path.stem, folder.files)
    return Folder(None, {path.name if type_of(path.name) else SKILL_FILE: data})


def _read_directory(folder: Path) -> Folder:
    if not any(type_of(entry.name) for entry in folder.iterdir()):
        raise Invalid("skill_file_missing", f"The folder has no {SKILL_FILE}.")
    names, size_bytes = [], 0
    for name in _file_names(folder, folder.resolve()):
        names.append(name)
        size_bytes += (folder / name).stat().st_size
        check_size(len(names), size_bytes)
    return Folder(folder.resolve().name, {name: (folder / name).read_bytes() for name in names})


def _file_names(folder: Path, real_folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        base = Path(parent).relative_to(folder)
        folders[:] = [name for name in folders if belongs_to_skill((base / name).as_posix())]
        for entry in folders + files:
            name = (base / entry).as_posix()
            if not belongs_to_skill(name):
                continue
            real = Path(os.path.realpath(folder / name))
            # A link could send the model something that its author never put in the skill.
            if (folder / name).is_symlink() and not _is_file_of_skill(real, real_folder):
                detail = f"{name} links to something outside the skill. Put a copy there."
                raise Invalid("symbolic_link", detail)
            if real.is_file():
                yield name


def _is_file_of_skill(real: Path, real_folder: Path) -> bool:
    return (
        real.is_relative_to(real_folder)
        and real.is_file()
        and belongs_to_skill(real.relative_to(real_folder).as_posix())
    )
