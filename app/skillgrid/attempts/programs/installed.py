"""Finding a program on this machine, and what of the machine its sandbox must have."""

import os
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp

from platformdirs import site_cache_path

from skillgrid.attempts.programs.base import Program
from skillgrid.kit.terms import ProgramName
from skillgrid.llm.faults import CallFailed, FaultCode

_INSIDE = "/opt/program"
_NODE = "/opt/node/node"


@dataclass(frozen=True)
class Installed:
    """One copy of a program. An update makes it another."""

    executable: Path
    changed_at: int
    root: Path
    """The executable, or the folder that it needs the rest of."""
    node: Path | None

    @property
    def arguments(self) -> list[str]:
        """Those that start it inside a sandbox."""
        inside = Path(_INSIDE, self.root.name, self.executable.relative_to(self.root))
        return [_NODE, str(inside)] if self.node else [str(inside)]

    def mounts(self) -> dict[str, Path]:
        """Return what to show a sandbox, by its path there. This may copy files."""
        shown = {f"{_INSIDE}/{self.root.name}": self.root}
        if self.node:
            shown[_NODE] = self.node
        return {inside: _reachable(path, self.changed_at) for inside, path in shown.items()}


def find_program(program: Program, configured: Mapping[ProgramName, str]) -> Installed:
    """Return the copy that SKILLGRID_PROGRAMS names, or else the one on PATH. Raise CallFailed."""
    named = configured.get(program.name)
    found = shutil.which(os.path.expanduser(named or program.executable))  # noqa: PTH111
    if found is None:
        where = (
            f"SKILLGRID_PROGRAMS names {named}, which is no executable file"
            if named
            else f"`{program.executable}` is not on the server's PATH, or in SKILLGRID_PROGRAMS"
        )
        raise unavailable(program, f"{where}. Install it with `{program.install_command}`")
    executable = Path(found).resolve()
    try:
        with executable.open("rb") as file:
            first_line = file.readline(200)
        changed_at = executable.stat().st_mtime_ns
    except OSError as error:
        raise unavailable(program, f"{executable} cannot be read: {error.strerror}") from None
    if not (first_line.startswith(b"#!") and first_line.rstrip().endswith(b"node")):
        return Installed(executable, changed_at, _native_root(program, executable), None)
    if (node := shutil.which("node")) is None:
        raise unavailable(program, "it needs Node.js, and `node` is not on the server's PATH")
    modules = [folder for folder in executable.parents if folder.name == "node_modules"]
    root = modules[-1] if modules else executable
    return Installed(executable, changed_at, root, Path(node).resolve())


def unavailable(program: Program, why: str) -> CallFailed:
    detail = f"{program.title} cannot be run: {why.rstrip('.')}."
    return CallFailed(FaultCode.PROGRAM_UNAVAILABLE, detail)


def _native_root(program: Program, executable: Path) -> Path:
    """Never just the executable's folder, which may hold anything of the user's."""
    if program.package_marker:
        for folder in executable.parents[:2]:
            if (folder / program.package_marker).exists():
                return folder
    return executable


def _reachable(path: Path, changed_at: int) -> Path:
    """Return the path, or a copy of it: root's sandboxes run as nobody, who cannot enter /root."""
    is_open = all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    if is_open or os.geteuid() != 0:
        return path
    copies = site_cache_path("skillgrid") / "programs" / sha256(bytes(path)).hexdigest()[:32]
    folder = copies / f"{changed_at}-{path.stat().st_mtime_ns}"
    if not folder.exists():
        for outdated in copies.glob("[0-9]*"):
            if outdated != folder:
                shutil.rmtree(outdated, ignore_errors=True)
        copies.mkdir(parents=True, exist_ok=True)
        staging = Path(mkdtemp(dir=copies))
        try:
            _copy(path, staging / path.name)
            staging.chmod(0o755)
            with suppress(OSError):  # Another process was quicker.
                staging.rename(folder)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return folder / path.name


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, copy_function=_link_or_copy)
    else:
        _link_or_copy(str(source), str(target))


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
