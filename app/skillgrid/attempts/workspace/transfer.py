"""The copying of a workspace's files into the sandbox, and back out."""

import os
import stat
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BytesIO
from typing import IO, NamedTuple

from skillgrid.attempts.workspace.schemas import Node, NodeKind, WorkspacePlan
from skillgrid.formats.paths import relative_path
from skillgrid.kit.terms import Limit

_TAR_TYPES = {"file": tarfile.REGTYPE, "link": tarfile.SYMTYPE, "folder": tarfile.DIRTYPE}
_KINDS: dict[int, NodeKind] = {stat.S_IFREG: "file", stat.S_IFLNK: "link", stat.S_IFDIR: "folder"}
# Zip refuses dates before 1980, and so do many of the programs that a skill might run.
_FIXTURE_TIME = 1_700_000_000

Stamps = dict[str, tuple[int, int]]
"""Each path's inode and time of change. No process can set the second back."""


class _Entry(NamedTuple):
    path: str
    kind: NodeKind
    status: os.stat_result
    parent: int
    name: str


def pack(nodes: Mapping[str, Node], stream: IO[bytes]) -> None:
    with tarfile.open(fileobj=stream, mode="w", encoding="utf-8") as archive:
        for path, node in sorted(nodes.items()):
            member = tarfile.TarInfo(path)
            member.type = _TAR_TYPES[node.kind]
            member.mode = node.mode
            member.mtime = int(node.mtime) or _FIXTURE_TIME
            if node.kind == "link":
                member.linkname = node.data.decode(errors="surrogateescape")
            else:
                member.size = len(node.data)
            archive.addfile(member, BytesIO(node.data))


def stamp(folder: int) -> Stamps:
    return {entry.path: _stamp_of(entry) for entry in _walk(folder)}


def collect(
    folder: int, before: Mapping[str, Node], stamps: Stamps, plan: WorkspacePlan
) -> tuple[dict[str, Node | None], Limit | None]:
    """Return what was written. Past a limit none of it is kept, but what was touched counts."""
    nodes: dict[str, Node] = {}
    untouched: set[str] = set()
    size_bytes = 0
    limit = None
    for entries, entry in enumerate(_walk(folder), 1):
        if entry.kind != "folder":
            size_bytes += entry.status.st_size
        if stamps.get(entry.path) == _stamp_of(entry):
            untouched.add(entry.path)
        if entries > plan.max_files or size_bytes > plan.max_bytes:
            limit = limit or (Limit.FILES if entries > plan.max_files else Limit.BYTES)
        else:
            nodes[entry.path] = _read(entry)
    # A write through a memory map may leave no stamp.
    untouched -= {p for p in untouched if p in nodes and nodes[p].data != before[p].data}
    after = before if limit else nodes
    return {path: after.get(path) for path in (before.keys() | after.keys()) - untouched}, limit


def _stamp_of(entry: _Entry) -> tuple[int, int]:
    # A folder changes with every entry that comes or goes, which is no write to itself.
    return (0, 0) if entry.kind == "folder" else (entry.status.st_ino, entry.status.st_ctime_ns)


def _walk(folder: int, prefix: str = "") -> Iterator[_Entry]:
    """Yield each entry, following no link. The sandbox has ended or waits, so none can change."""
    for name in os.listdir(folder):
        path = prefix + name
        status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        kind = _KINDS.get(stat.S_IFMT(status.st_mode))
        if kind is None or not _can_be_kept(path):
            continue
        yield _Entry(path, kind, status, folder, name)
        if kind == "folder":
            if status.st_mode & 0o500 != 0o500:
                os.chmod(name, 0o755, dir_fd=folder)
            inner = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            try:
                yield from _walk(inner, f"{path}/")
            finally:
                os.close(inner)


def _can_be_kept(path: str) -> bool:
    with suppress(ValueError):
        return relative_path(path) == path
    return False


def _read(entry: _Entry) -> Node:
    data = b""
    mode = stat.S_IMODE(entry.status.st_mode) & 0o777
    if entry.kind == "link":
        data = os.readlink(os.fsencode(entry.name), dir_fd=entry.parent)
    elif entry.kind == "file":
        if not mode & stat.S_IRUSR:
            os.chmod(entry.name, stat.S_IRUSR, dir_fd=entry.parent)
        opened = os.open(entry.name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=entry.parent)
        with os.fdopen(opened, "rb") as file:
            data = file.read()
    else:
        mode |= 0o700
    return Node(
        kind=entry.kind, data=data, mode=mode, mtime=max(0, min(entry.status.st_mtime, 2**32))
    )
