"""A workspace's files. They are never on the host's disk, so no path or link can lead there."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from typing import Literal

from skillgrid.attempts.commands import HOME, inside_home
from skillgrid.attempts.workspace.schemas import Node, TrialFile
from skillgrid.formats.paths import relative_path

_MOST_LINKS = 16
FOLDER = Node(kind="folder", mode=0o755)


class ToolError(Exception):
    """A tool's failure, whose message is shown to the model."""


def file_node(data: bytes, mtime: float = 0) -> Node:
    return Node(data=data, mode=0o755 if data.startswith(b"#!") else 0o644, mtime=mtime)


def parents_of(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path


class Tree:
    def __init__(self, layers: Iterable[Mapping[str, bytes]]) -> None:
        """Stack the layers. A later one wins, even with a file where an earlier has a folder."""
        self.nodes: dict[str, Node] = {}
        for layer in layers:
            self.nodes = self.with_files(layer)
        self.initial = dict(self.nodes)
        self.written: set[str] = set()

    def with_files(self, files: Mapping[str, bytes]) -> dict[str, Node]:
        """Return the nodes with these files on top. The tree stays as it is."""
        nodes = dict(self.nodes)
        for path, data in files.items():
            if path in nodes and nodes[path].kind == "folder":
                nodes = {p: n for p, n in nodes.items() if not p.startswith(f"{path}/")}
            nodes |= dict.fromkeys(parents_of(path), FOLDER) | {path: file_node(data)}
        return nodes

    @property
    def files(self) -> dict[str, bytes]:
        return {path: node.data for path, node in self.nodes.items() if node.kind == "file"}

    def reachable(self) -> dict[str, Node]:
        """Return the nodes, each link replaced by its target, or left out if that is not here."""
        found = {}
        for path, node in self.nodes.items():
            with suppress(ToolError, KeyError):
                found[path] = self.nodes[self.resolve(path)] if node.kind == "link" else node
        return found

    def resolve(self, written: str) -> str:
        """Return the path with its links followed. The workspace itself is ''."""
        path = inside_home(written)
        for _ in range(_MOST_LINKS):
            if path.partition("/")[0] == "..":
                raise ToolError(f"{written!r} is outside {HOME}.")
            steps = reversed([path, *parents_of(path)])
            link = next(
                (p for p in steps if p in self.nodes and self.nodes[p].kind == "link"), None
            )
            if link is None:
                return "" if path == "." else path
            target = self.nodes[link].data.decode(errors="replace") + path.removeprefix(link)
            path = inside_home(target, posixpath.dirname(link))
        raise ToolError(f"{written!r} goes through too many links.")

    def read(self, written: str) -> bytes:
        node = self.nodes.get(self.resolve(written))
        if node is None or node.kind != "file":
            raise ToolError(f"There is no file {written!r}.")
        return node.data

    def nodes_to_write(self, written: str, data: bytes, mtime: float) -> dict[str, Node]:
        """Return the nodes that writing a file would put in place, its folders included."""
        try:
            path = relative_path(self.resolve(written))
        except ValueError as flaw:
            raise ToolError(f"{flaw}.") from None
        parents = {parent: self.nodes.get(parent) for parent in parents_of(path)}
        earlier = self.nodes.get(path, file_node(data))
        if earlier.kind != "file" or any(n and n.kind != "folder" for n in parents.values()):
            raise ToolError(f"{written!r} is a folder, or lies inside a file.")
        if any(len(part.encode()) > 255 for part in path.split("/")):
            raise ToolError("The name is too long.")
        new = {parent: FOLDER for parent, node in parents.items() if node is None}
        return new | {path: Node(data=data, mode=earlier.mode, mtime=mtime)}

    def take(self, written: Mapping[str, Node | None]) -> None:
        self.written.update(written)
        self.nodes = {path: node for path, node in {**self.nodes, **written}.items() if node}

    def changes(self) -> list[TrialFile]:
        found = []
        for path in sorted(self.written):
            before, after = self.initial.get(path), self.nodes.get(path)
            node = after or before
            if node is None:
                continue
            found.append(
                TrialFile(
                    path=path,
                    change=_change(before, after),
                    kind=node.kind,
                    mode=node.mode,
                    mtime=node.mtime,
                    size_bytes=len(after.data) if after else 0,
                    digest=sha256(after.data).hexdigest() if after else None,
                )
            )
        return found

    def restore(self, changes: Iterable[TrialFile], contents: Mapping[str, bytes]) -> None:
        """Put the tree in the state in which a trial left it. `contents` are by digest."""
        written: dict[str, Node | None] = {}
        for file in changes:
            if file.digest:
                data = contents[file.digest]
                written[file.path] = Node(
                    kind=file.kind, data=data, mode=file.mode, mtime=file.mtime
                )
            else:
                written[file.path] = None
        self.take(written)


def _change(
    before: Node | None, after: Node | None
) -> Literal["created", "modified", "rewritten", "deleted"]:
    if after is None:
        return "deleted"
    if before is None:
        return "created"
    return "rewritten" if (before.kind, before.data) == (after.kind, after.data) else "modified"
