"""Where a user's warm servers are found. Each lives only as long as its socket is there."""

import os
import socket
import stat
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import gettempdir

from skillgrid.warm.fingerprint import digest, fingerprint

SUPPORTED = hasattr(socket, "AF_UNIX")
_MOST_SERVERS = 3


def socket_for(data_dir: Path) -> Path:
    """Return the socket of the server that fits this command, whether or not there is one."""
    return _private_folder() / f"{digest(data_dir.absolute())}-{fingerprint()}"


def all_sockets() -> list[Path]:
    """Return them from the most recently used."""
    used_at = {}
    for path in _private_folder().iterdir():
        with suppress(FileNotFoundError):
            used_at[path] = path.stat().st_mtime_ns
    return sorted(used_at, key=used_at.__getitem__, reverse=True)


def connect(path: Path) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        with chdir(path.parent):  # An address may have only about 100 bytes.
            connection.connect(path.name)
    except OSError:
        connection.close()
        raise
    return connection


def take_over(path: Path) -> socket.socket:
    """Listen at the path, and retire the same data folder's stale servers and any too many."""
    data_folder = path.name.partition("-")[0]
    found = all_sockets()
    kept = [each for each in found if not each.name.startswith(data_folder)][: _MOST_SERVERS - 1]
    for retired in set(found) - set(kept):
        retired.unlink(missing_ok=True)
    with chdir(path.parent):
        return socket.create_server(path.name, family=socket.AF_UNIX)


def _private_folder() -> Path:
    folder = Path(gettempdir(), f"skillgrid-{os.geteuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    # Whoever can reach a socket can spend the keys, and whoever can make one is sent the skills.
    if status.st_uid != os.geteuid() or status.st_mode != stat.S_IFDIR | 0o700:
        raise PermissionError(f"{folder} is not a folder of this user's alone.")
    return folder
