"""What /proc says of a sandbox's processes. Any of them may end while it is being read."""

import ctypes
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# The same on every architecture that Linux gave it to. Python has no function for it.
_PIDFD_GETFD = 438


@dataclass(frozen=True)
class RunningProcess:
    folder: Path
    status: bytes

    def read(self, name: str) -> bytes:
        return read(self.folder / name)


def processes_in(root: Path) -> list[RunningProcess]:
    folders = [each for each in (root / "proc").iterdir() if each.name.isdigit()]
    return [RunningProcess(folder, read(folder / "status")) for folder in folders]


def read(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""


def number(text: bytes, name: bytes) -> int:
    found = re.search(rb"\n%b:\s+(\d+)" % name, text)
    return int(found[1]) if found else 0


def size_bytes(text: bytes, name: bytes) -> int:
    return number(text, name) * 1024


def copy_descriptor_of_child(parent_pid: int, descriptor: int) -> int | None:
    """Return a file that a process's only child has open, or None if the system refuses.

    Opening it again would not do: a file of /proc shows the namespace of whoever opened it.
    """
    children = read(Path(f"/proc/{parent_pid}/task/{parent_pid}/children")).split()
    if not children:
        return None
    child = os.pidfd_open(int(children[0]))
    try:
        copy: int = ctypes.CDLL(None).syscall(_PIDFD_GETFD, child, descriptor, 0)
    finally:
        os.close(child)
    return copy if copy >= 0 else None
