"""The data folder. With SQLite, one process at a time works in it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.storage.starting_room import make_room_to_start

_ADDRESS_FILE = "server.url"


class FolderInUse(Conflict):
    def __init__(self, data_dir: Path) -> None:
        self.url: str | None = None
        """Where its owner serves, once it has said."""
        with suppress(OSError):
            self.url = (data_dir / _ADDRESS_FILE).read_text() or None
        owner = "Another Skillgrid process"
        if self.url:
            owner += f", serving at {self.url},"
        super().__init__(
            "data_dir_in_use",
            f"{owner} is using {data_dir}, and SQLite allows one. Use that one, choose another"
            " SKILLGRID_DATA_DIR, or set SKILLGRID_DATABASE_URL to share the work through"
            " Postgres.",
        )


def create_folder(data_dir: Path) -> None:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        make_room_to_start(data_dir)
    except OSError as error:
        detail = (
            f"The data folder {data_dir} cannot be made: {error.strerror}. Set SKILLGRID_DATA_DIR."
        )
        raise Invalid("invalid_setting", detail) from None


def may_be_owned(data_dir: Path) -> bool:
    return (data_dir / _ADDRESS_FILE).exists()


def require_free(data_dir: Path) -> None:
    """Raise FolderInUse if a process has the folder. One that crashed has only left its address."""
    if may_be_owned(data_dir):
        with own_folder(data_dir, None):
            pass


def give_address(data_dir: Path, url: str | None) -> None:
    """As the folder's owner, tell commands to use this server, or with None to wait their turn."""
    with suppress(OSError):
        (data_dir / _ADDRESS_FILE).write_text(url or "")


@contextmanager
def own_folder(data_dir: Path, url: str | None) -> Iterator[None]:
    """Lock the folder for this process. The operating system frees the lock if it dies."""
    lock = FileLock(data_dir / "server.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise FolderInUse(data_dir) from None
    address = data_dir / _ADDRESS_FILE
    try:
        address.write_text(url or "")
        yield
    finally:
        address.unlink(missing_ok=True)
        lock.release()
