"""The files that an eval file refers to, and those that lie beside it."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol


class FixtureSource(Protocol):
    @property
    def eval_path(self) -> str | None:
        """Where the eval file is, if that is known."""

    def read(self, path: str) -> bytes | None:
        """Return a file by its path from the eval file's folder, which may start with `..`."""

    def paths_in(self, folder: str) -> list[str]:
        """Return the paths in such a folder of all the files under it, sorted."""

    def fixture(self, path: str) -> Mapping[str, bytes]:
        """Return the file, or all that is in the folder, by where each is to be put."""

    def overlay(self, folder: str) -> Mapping[str, bytes]:
        """Return all that is in a folder beside the eval file, by its path in there."""


@dataclass(frozen=True)
class MemoryFixtures:
    """The files of an upload, among which the eval file lies at `eval_path`."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    eval_path: str | None = None
    parts_read: list[str] = field(default_factory=list)

    def read(self, path: str) -> bytes | None:
        self.parts_read.append(self._beside(path))
        return self.files.get(self._beside(path))

    def paths_in(self, folder: str) -> list[str]:
        # The skill's own files do not lie beside an eval file that came alone.
        return sorted(self._under(self._beside(folder))) if self.eval_path else []

    def fixture(self, path: str) -> Mapping[str, bytes]:
        home = posixpath.dirname(self.eval_path or "")
        parts = path.split("/")
        places = [posixpath.join(base, path) for base in (posixpath.dirname(home), home, "")]
        # The path may start at the top of a project, of which only the evals were sent.
        places += [posixpath.join(home, *parts[start:]) for start in range(1, len(parts) - 1)]
        for place in places:
            found = {f"{path}/{inner}": data for inner, data in self._under(place).items()}
            if place in self.files:
                found = {path: self.files[place]}
            if found and not f"{self.eval_path}/".startswith(f"{place}/"):
                return found
        return {}

    def overlay(self, folder: str) -> Mapping[str, bytes]:
        if self.eval_path is None:
            return {}
        return self._under(self._beside(folder))

    def _beside(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.eval_path or ""), path))

    def _under(self, folder: str) -> dict[str, bytes]:
        top = "" if folder == "." else f"{folder}/"
        return {p.removeprefix(top): data for p, data in self.files.items() if p.startswith(top)}
