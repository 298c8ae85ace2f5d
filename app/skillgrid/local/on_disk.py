"""An eval file's fixtures and overlays, on disk."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from skillgrid.formats.archive import MOST_FILES, check_size
from skillgrid.formats.paths import is_hidden, is_private
from skillgrid.kit.problems import Invalid
from skillgrid.local.ceiling import parents_of

_LONGEST_PATH = 250


def project_of(home: Path) -> Path | None:
    """Return the top of the Git repository that a folder is in."""
    around = (home, *parents_of(home))
    return next((folder for folder in around if (folder / ".git").exists()), None)


@dataclass(frozen=True)
class DiskFixtures:
    eval_file: Path
    home: Path
    """The skill's folder."""
    skill_files: Mapping[str, bytes]
    paths_read: list[Path] = field(default_factory=list)
    """The fixtures and overlays that it has read."""
    parts_read: list[Path] = field(default_factory=list)
    """The other files that it has read or looked for."""

    @property
    def eval_path(self) -> str:
        return self.eval_file.as_posix()

    def read(self, path: str) -> bytes | None:
        real = self._beside(path)
        if real is None or real.is_dir():
            return None
        self.parts_read.append(real)
        if not real.is_file():
            return None
        check_size(1, real.stat().st_size)
        return real.read_bytes()

    def paths_in(self, folder: str) -> list[str]:
        real = self._beside(folder)
        if real is None or real.is_file():
            return []
        self.paths_read.append(real)
        paths = list(islice(_files_under(real, is_private), MOST_FILES + 1))
        check_size(len(paths), 0)
        return sorted(path.relative_to(real).as_posix() for path in paths)

    def _beside(self, path: str) -> Path | None:
        """Return where a path leads, unless that is out of bounds or to a secret."""
        if "\0" in path or len(path) > _LONGEST_PATH:
            return None
        folder = self.eval_file.parent
        real = _real_path(folder, path)
        # In a folder for evals, a hidden file is there as a fixture.
        around = parents_of(self.eval_file)
        for_evals = next((each for each in around if each.name in ("evals", "tests")), None)
        for base in filter(None, (for_evals, folder, self.home, project_of(self.home))):
            is_left_out = is_private if base == for_evals else is_hidden
            if real == base or (
                real.is_relative_to(base) and not is_left_out(real.relative_to(base).as_posix())
            ):
                return real
        return None

    def fixture(self, path: str) -> Mapping[str, bytes]:
        """Return a fixture's files: never the eval file, a link's outside target or a secret."""
        in_evals = any(folder.name == "evals" for folder in parents_of(self.eval_file))
        for base in filter(None, (self.home, self.eval_file.parent, project_of(self.home))):
            real = _real_path(base, path)
            nearby = in_evals and real.is_relative_to(self.eval_file.parent)
            is_left_out = is_private if nearby else is_hidden
            inside = real.is_relative_to(base) and not is_left_out(
                real.relative_to(base).as_posix()
            )
            if not inside or self.eval_file.is_relative_to(real):
                continue
            if real.exists():
                self.paths_read.append(real)
            if real.is_file():
                check_size(1, real.stat().st_size)
                return {path: real.read_bytes()}
            if real.is_dir():
                return {f"{path}/{name}": data for name, data in _read(real, is_left_out).items()}
        return {path: self.skill_files[path]} if path in self.skill_files else {}

    def overlay(self, folder: str) -> Mapping[str, bytes]:
        # Beside SKILL.md, a folder named setup is the skill's own.
        top = self.eval_file.parent / folder
        if self.eval_file.parent == self.home or not top.is_dir():
            return {}
        if top.resolve() != top:
            raise _link_leads_outside(top)
        self.paths_read.append(top)
        return _read(top, is_private)


def _real_path(folder: Path, path: str) -> Path:
    """Return where a path leads. macOS finds a name however its accents are composed, so we do."""
    spellings = [] if path.isascii() else [path, normalize("NFC", path), normalize("NFD", path)]
    existing = filter(os.path.exists, (folder / each for each in spellings))
    return Path(os.path.realpath(next(existing, folder / path)))


def _link_leads_outside(link: Path) -> Invalid:
    return Invalid("symbolic_link", f"{link} links to something outside. Put a copy there.")


def _read(top: Path, is_left_out: Callable[[str], bool]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    size_bytes = 0
    for path in _files_under(top, is_left_out):
        size_bytes += path.stat().st_size
        check_size(len(files) + 1, size_bytes)
        files[path.relative_to(top).as_posix()] = path.read_bytes()
    return files


def _files_under(top: Path, is_left_out: Callable[[str], bool]) -> Iterator[Path]:
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not is_left_out(name))
        for path in (
            Path(parent, name) for name in folders + sorted(names) if not is_left_out(name)
        ):
            real = Path(os.path.realpath(path))
            safe = real.is_relative_to(top) and not is_left_out(real.relative_to(top).as_posix())
            if path.is_symlink() and not (safe and real.is_file()):
                raise _link_leads_outside(path)
            if real.is_file():
                yield path
