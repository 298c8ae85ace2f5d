"""The files that bear on a verdict, and what the judge can be shown of each."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from posixpath import basename

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.cases.case import Case
from skillgrid.documents.document import MAX_PICTURES, Document, Picture, Unreadable, kind_of
from skillgrid.formats.file_map import as_bytes
from skillgrid.formats.paths import is_hidden
from skillgrid.grading.contents import TrialDocuments, only_text_remark, plain_text

BY_PRODUCTS = (".pyc", ".o", ".class")


@dataclass(frozen=True)
class JudgedFile:
    path: str
    data: bytes
    written: bool
    """Whether the model left it, as opposed to being given it."""

    @property
    def title(self) -> str:
        state = "the assistant left it" if self.written else "it was given to the assistant"
        return f"The file {self.path}, as {state}"


@dataclass(frozen=True)
class ShownFile:
    file: JudgedFile
    text: str | None = None
    pictures: Sequence[Picture] = ()
    flaw: str | None = None
    """Why some or all of it cannot be shown, as a clause that follows its name."""

    @property
    def unseen(self) -> bool:
        """Whether nothing of its content is shown."""
        return self.text is None and not self.pictures

    @property
    def omission(self) -> str:
        return f"{self.file.path} {self.flaw}."


def files_to_judge(case: Case, attempt: Attempt, tree: Tree | None) -> list[JudgedFile]:
    """Return what the model wrote, and then what it was given. Those in the checks come first."""
    case_text = " ".join([case.prompt, *(check.statement for check in case.checks)])
    written = {}
    given = as_bytes(case.files)
    if tree:
        changes = {file.path: file.change for file in attempt.files if file.kind == "file"}
        written = {
            path: tree.nodes[path].data
            for path, change in changes.items()
            if change in ("created", "modified") and not path.endswith(BY_PRODUCTS)
        }
        given |= {
            path: node.data
            for path, node in tree.initial.items()
            if node.kind == "file"
            and (path in changes or (not is_hidden(path) and basename(path) in case_text))
        }
    files = [JudgedFile(path, data, written=True) for path, data in written.items()]
    files += [JudgedFile(path, data, written=False) for path, data in given.items()]
    return sorted(files, key=lambda file: (not file.written, basename(file.path) not in case_text))


async def show_files(
    files: Sequence[JudgedFile], documents: TrialDocuments, *, sees_images: bool
) -> list[ShownFile]:
    if not files:
        return []
    texts = await asyncio.to_thread(lambda: [plain_text(file.path, file.data) for file in files])
    shown = []
    room = MAX_PICTURES
    for file, text in zip(files, texts, strict=True):
        if text is not None:
            kind = kind_of(file.path)
            shown.append(ShownFile(file, f"[{only_text_remark(kind)}]\n{text}" if kind else text))
            continue
        try:
            document = await documents.read(file.path, file.data)
        except Unreadable as cause:
            if kind_of(file.path) or not is_hidden(file.path):  # Such as all that git keeps.
                shown.append(ShownFile(file, flaw=str(cause)))
            continue
        shown.append(_shown(file, document, room if sees_images else None))
        room -= len(shown[-1].pictures)
    return shown


def _shown(file: JudgedFile, document: Document, room: int | None) -> ShownFile:
    """Show a document with as many pictures as there is room for. None is a judge with no sight."""
    shown = ShownFile(file, document.described, document.pictures[: room or 0], document.gap)
    if len(shown.pictures) == len(document.pictures) + document.pictures_left_out:
        return shown
    why = "the judge cannot see images"
    if room is not None:
        why = f"a verdict has room for {MAX_PICTURES}"
    if document.text is None and not shown.pictures:
        return ShownFile(file, flaw=f"is a picture, and {why}")
    return replace(shown, flaw=f"has pictures or pages that are not shown as images, as {why}")
