"""The process that reads one folder."""

import errno
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import skillgrid
from skillgrid.folder_imports.findings import FolderFindings, FolderRefusal
from skillgrid.folder_imports.listing import tree_of_upload
from skillgrid.folder_imports.reading import for_sender, read_unpacked
from skillgrid.folder_imports.schemas import FolderUpload
from skillgrid.formats.archive import is_zip
from skillgrid.kit.capped_child import serve
from skillgrid.kit.problems import Invalid
from skillgrid.local.unpacking import tree_of_zip, write_tree

_LARGEST_REPLY_BYTES = 64 * 2**20
_READING_EVENTS = ("open", "os.listdir", "os.scandir")


class ReadWatch:
    """An audit hook that notes what is read, and refuses what is outside the folder."""

    def __init__(self, scratch: Path) -> None:
        # Modules are still imported, and some have data beside them.
        modules = [*skillgrid.__path__, *filter(None, sys.path)]
        self._allowed = [scratch, *map(_normal, modules)]
        self.read: set[Path] = set()

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _READING_EVENTS or not isinstance(arguments[0], str | os.PathLike):
            return
        path = _normal(arguments[0])
        if not any(path.is_relative_to(folder) for folder in self._allowed):
            raise PermissionError(errno.EACCES, "It refers to something outside the folder")
        self.read.add(path)


def _normal(path: str | os.PathLike[str]) -> Path:
    # The folder has no links, and those among installed modules may lead anywhere.
    return Path(os.path.normpath(Path(path).absolute()))


def _read(body: bytes, scratch: Path, name: str, field_map: Mapping[str, str]) -> FolderFindings:
    if is_zip(body):
        tree = tree_of_zip(body)
    else:
        tree = tree_of_upload(FolderUpload.model_validate(json.loads(body)))
    written = write_tree(tree, scratch, name)
    watch = ReadWatch(scratch)
    sys.addaudithook(watch)
    try:
        findings = read_unpacked(written.top, field_map)
    except Invalid as problem:
        findings = _refused(problem, scratch, *tree.warnings)
    # Whatever came of reading an empty stand-in means nothing.
    if wanted := sorted(written.stand_ins[path] for path in watch.read & written.stand_ins.keys()):
        return FolderFindings(wanted_paths=wanted)
    return findings.model_copy(update={"warnings": [*tree.warnings, *findings.warnings]})


def _refused(problem: Invalid, scratch: Path, *remarks: str) -> FolderFindings:
    detail = " ".join([for_sender(problem.detail, scratch), *remarks])
    return FolderFindings(refusal=FolderRefusal(code=problem.code, detail=detail))


def _handle(request: dict[str, Any], body: bytes) -> str:
    scratch = Path(request["scratch"])
    try:
        findings = _read(body, scratch, request["name"], request["field_map"])
    except Invalid as problem:
        findings = _refused(problem, scratch)
    reply = findings.model_dump_json()
    if len(reply.encode()) > _LARGEST_REPLY_BYTES:
        detail = (
            f"The skills, with each case's fixtures, come to over {_LARGEST_REPLY_BYTES // 2**20}"
            " MiB. Pick a folder with fewer."
        )
        return _refused(Invalid("folder_too_large", detail), scratch).model_dump_json()
    return reply


if __name__ == "__main__":
    serve(_handle)
