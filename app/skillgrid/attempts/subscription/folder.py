"""The temporary folder that a signed-in program works in."""

import asyncio
import os
import secrets
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from skillgrid.attempts.commands import HOME
from skillgrid.attempts.subscription.keeper import remove_folder
from skillgrid.attempts.workspace.schemas import Node, WorkspacePlan
from skillgrid.attempts.workspace.transfer import Stamps, collect, stamp
from skillgrid.attempts.workspace.tree import FOLDER, parents_of
from skillgrid.kit.terms import Limit
from skillgrid.llm.faults import CallFailed, FaultCode

# Any time before the trial's own.
_FIXTURE_TIME = 1_700_000_000


class Folder:
    """It is on disk only while a program runs, and has the same path each time.

    Programs find an earlier session by that path.
    """

    def __init__(self) -> None:
        mark = secrets.token_hex(6)
        self.root = Path(tempfile.gettempdir()).resolve() / f"skillgrid-{mark}"
        self.workspace = self.root / f"workspace-{mark}"
        self.scratch = self.root / "tmp"
        self._nodes: Mapping[str, Node] = {}
        self._stamps: Stamps = {}

    @asynccontextmanager
    async def on_disk(self) -> AsyncIterator[None]:
        with _as_fault():
            self.root.mkdir(0o700)
        try:
            with _as_fault():
                self.workspace.mkdir()
                self.scratch.mkdir()
                yield
        finally:
            await asyncio.to_thread(remove_folder, self.root)

    def fill(self, nodes: Mapping[str, Node]) -> None:
        self._nodes = {parent: FOLDER for path in nodes for parent in parents_of(path)} | dict(
            nodes
        )
        # Links come last, so that nothing is written through one.
        for path, node in sorted(self._nodes.items(), key=lambda n: (n[1].kind == "link", n[0])):
            _write(self.workspace / path, node)
        with self._opened() as descriptor:
            self._stamps = stamp(descriptor)

    def written(self, plan: WorkspacePlan) -> tuple[dict[str, Node | None], Limit | None]:
        """Return what was written since `fill`, and any limit that it passed."""
        with self._opened() as descriptor:
            return collect(descriptor, self._nodes, self._stamps, plan)

    def as_workspace(self, text: str) -> str:
        """Return the text with the folder named as in any other trial."""
        return text.replace(str(self.workspace), HOME)

    @contextmanager
    def _opened(self) -> Iterator[int]:
        descriptor = os.open(self.workspace, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            yield descriptor
        finally:
            os.close(descriptor)


def _write(path: Path, node: Node) -> None:
    if node.kind == "folder":
        path.mkdir()
    elif node.kind == "link":
        path.symlink_to(os.fsdecode(node.data))
    else:
        with path.open("xb") as file:
            file.write(node.data)
        path.chmod(node.mode)
        os.utime(path, (node.mtime or _FIXTURE_TIME,) * 2)


@contextmanager
def _as_fault() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise
    except OSError as error:
        detail = f"The program's temporary folder cannot be used: {error}."
        raise CallFailed(FaultCode.PROGRAM_FAILED, detail) from None
