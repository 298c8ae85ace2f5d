"""The memory that a sandbox holds, with each page counted once. It needs no cgroup, and no root.

A page is either private to processes, or in something that the kernel counts as `Shmem`: a file
of a tmpfs, a memfd, a System V segment, or a shared anonymous mapping. Those outlast any mapping
of them, so they are counted by their own sizes, and not by what the processes have mapped.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillgrid.attempts.workspace.procfs import RunningProcess, read, size_bytes

_SHARED_MAPPING = re.compile(
    rb"(?m)^(\w+)-(\w+) \S+ (\w+) \S+ (\d+) +(/memfd:|/dev/zero \(deleted\)|\[anon_shmem:|/SYSV)"
)
_SYSTEM_V = b"/SYSV"
_SECOND_LOOK_SECONDS = 0.01


class MemoryGauge:
    def __init__(self, folders: Sequence[int], segments: int | None) -> None:
        """Take descriptors: of each tmpfs, and of the sandbox's own /proc/sysvipc/shm."""
        self._folders = folders
        self._segments = segments
        self._machine_bytes = _machine_shared_bytes()
        self._shared_bytes = self.lasting_bytes()
        self._elsewhere_bytes = self._machine_bytes - self._shared_bytes
        self._unexplained_bytes = 0
        self._most_bytes: dict[int, int] = {}

    def lasting_bytes(self) -> int:
        """Return what is held even with no process left."""
        disks = map(os.statvfs, self._folders)
        in_files = sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in disks)
        return in_files + self._segment_bytes()

    def exceeds(self, limit_bytes: int, processes: Sequence[RunningProcess]) -> bool:
        # Looking through each process's files and mappings is dear, and mostly finds no change.
        if (machine_bytes := _machine_shared_bytes()) != self._machine_bytes or not machine_bytes:
            self._machine_bytes = machine_bytes
            self._shared_bytes = self._count_shared(processes)
        shared_bytes = self._shared_bytes
        private_bytes = sum(size_bytes(each.status, b"RssAnon") for each in processes)
        mapped_bytes = sum(size_bytes(each.status, b"RssShmem") for each in processes)
        # These are quick to read, and count a page once for each process that has it.
        if private_bytes + max(shared_bytes, mapped_bytes) <= limit_bytes:
            return False
        first = [_shares(each) for each in processes]
        if _total_bytes(first, shared_bytes) <= limit_bytes:
            return False
        # A child that is about to start a program shows all its parent's pages, for a moment.
        time.sleep(_SECOND_LOOK_SECONDS)
        second = [_shares(each) for each in processes]
        return _total_bytes(list(map(min, first, second)), shared_bytes) > limit_bytes

    def _segment_bytes(self) -> int:
        if self._segments is None:
            return 0
        with open(self._segments, "rb", buffering=0, closefd=False) as table:
            table.seek(0)
            heading, *rows = table.readall().splitlines()
        column = heading.split().index(b"rss")
        return sum(int(row.split()[column]) for row in rows)

    def _count_shared(self, processes: Sequence[RunningProcess]) -> int:
        memfds = _open_memfds(processes)
        known_bytes = self.lasting_bytes() + sum(memfds.values())
        mapped = _mapped_extents(processes, with_segments=self._segments is None)
        only_mapped = {inode: extent for inode, extent in mapped.items() if inode not in memfds}
        return known_bytes + self._only_mapped_bytes(only_mapped, known_bytes)

    def _only_mapped_bytes(self, extents: dict[int, int], known_bytes: int) -> int:
        """Estimate the objects that are mapped and not open, whose sizes only root may ask for.

        They explain the rise in the machine's shared memory, as far as they can: each has at most
        what is mapped of it, or else the rise that came with it.
        """
        others_bytes = _machine_shared_bytes() - known_bytes
        if not extents:
            self._elsewhere_bytes = others_bytes
        unexplained_bytes = max(0, others_bytes - self._elsewhere_bytes)
        rise_bytes = unexplained_bytes - self._unexplained_bytes
        self._unexplained_bytes = unexplained_bytes
        self._most_bytes = {
            inode: max(extent, self._most_bytes.get(inode, rise_bytes))
            for inode, extent in extents.items()
        }
        return min(unexplained_bytes, sum(self._most_bytes.values()))


def _machine_shared_bytes() -> int:
    return size_bytes(read(Path("/proc/meminfo")), b"Shmem")


def _shares(process: RunningProcess) -> tuple[int, int]:
    """Return its private and its shared bytes, with a page that n processes have counted as 1/n."""
    rollup = process.read("smaps_rollup")
    if b"Pss_Anon" in rollup:
        return size_bytes(rollup, b"Pss_Anon"), size_bytes(rollup, b"Pss_Shmem")
    status = process.read("status")
    return size_bytes(status, b"RssAnon"), size_bytes(status, b"RssShmem")


def _total_bytes(shares: Sequence[tuple[int, int]], shared_bytes: int) -> int:
    mapped_bytes = sum(shared for _, shared in shares)
    return sum(private for private, _ in shares) + max(shared_bytes, mapped_bytes)


def _open_memfds(processes: Sequence[RunningProcess]) -> dict[int, int]:
    """Return the bytes in each, by inode."""
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for descriptor in (process.folder / "fd").iterdir():
                with suppress(OSError):
                    if str(descriptor.readlink()).startswith("/memfd:"):
                        status = descriptor.stat()
                        sizes[status.st_ino] = status.st_blocks * 512
    return sizes


def _mapped_extents(processes: Sequence[RunningProcess], *, with_segments: bool) -> dict[int, int]:
    """Return how far into each shared object any mapping reaches, by inode."""
    extents: defaultdict[int, int] = defaultdict(int)
    for process in processes:
        for start, end, offset, inode, kind in _SHARED_MAPPING.findall(process.read("maps")):
            if with_segments or kind != _SYSTEM_V:
                extent = int(offset, 16) + int(end, 16) - int(start, 16)
                extents[int(inode)] = max(extents[int(inode)], extent)
    return extents
