"""All that a process reads only once. A warm server is used only while none of it has changed."""

import os
import re
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import skillgrid
from skillgrid.kit.credential_files import default_credential_files

# Shells and terminals change these from one command or window to the next.
_TERMINALS_VARIABLE = re.compile(
    r"_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|PS1|WINDOWID|GPG_TTY|SSH_(TTY|CLIENT|CONNECTION)"
    r"|(TERM|TMUX|ITERM|KITTY|WEZTERM|GNOME_TERMINAL|STARSHIP|ATUIN)(_.*)?"
)
_NAMES_A_FILE = re.compile(r"CERT|CA_BUNDLE|SSL_VERIFY|CREDENTIALS|TOKEN_FILE|CONFIG_FILE")
# One heap for all threads, and tracebacks without columns.
_LESS_MEMORY = {"MALLOC_ARENA_MAX": "1", "PYTHONNODEBUGRANGES": "1"}


def environment() -> dict[str, str]:
    """Return the variables that a warm server is started with."""
    kept = {k: v for k, v in os.environ.items() if not _TERMINALS_VARIABLE.fullmatch(k)}
    return _LESS_MEMORY | kept


def fingerprint() -> str:
    variables = environment()
    files: list[str | Path] = [*_code(), *default_credential_files()]
    files += [value for name, value in sorted(variables.items()) if _NAMES_A_FILE.search(name)]
    return digest(sorted(variables.items()), list(map(_version_of, files)), _confinement())


def digest(*facts: object) -> str:
    return sha256(ascii(facts).encode()).hexdigest()[:16]


def _code() -> Iterator[str]:
    yield sys.executable
    # Installing or upgrading any package changes the folder that holds it.
    yield from (*site.getsitepackages(), site.getusersitepackages())
    for folder, subfolders, names in os.walk(Path(skillgrid.__file__).parent):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        yield from (f"{folder}/{name}" for name in sorted(names))


def _version_of(file: str | Path) -> tuple[object, ...]:
    try:
        status = os.stat(file)  # noqa: PTH116  # Path is slow, for a thousand files.
    except (OSError, ValueError):
        return ()
    return str(file), status.st_ino, status.st_size, status.st_mtime_ns


def _confinement() -> list[object]:
    """A command in a container or a sandbox must not be served from outside it."""
    umask = os.umask(0o077)
    os.umask(umask)
    facts: list[object] = [umask, os.getegid(), sorted(os.getgroups())]
    with suppress(OSError):
        facts += [Path("/proc/self/ns", kind).readlink() for kind in ("mnt", "net", "user")]
    return facts
