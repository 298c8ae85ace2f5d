"""Reading each folder in a process of its own, as a pattern or a parser may hang or swell."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

import structlog

from skillgrid.folder_imports.findings import FolderFindings
from skillgrid.kit.capped import Caps, ChildFailed, OutOfTime, run_capped
from skillgrid.kit.problems import Invalid

log = structlog.get_logger(__name__)

_MAX_SECONDS = 60
_MAX_MEMORY_BYTES = 2**30
_REMEDY = "Pick one nearer to the skills, or use `skillgrid run` on it."


async def read_folder_upload(
    body: bytes, name: str, field_map: Mapping[str, str]
) -> FolderFindings:
    """Read a zip, or the JSON of a `FolderUpload`. `name` is for one with no top folder."""
    async with _scratch_folder() as scratch:
        request = {"scratch": str(scratch), "name": name, "field_map": field_map}
        output = await _run_child(request, body)
    findings = await asyncio.to_thread(FolderFindings.model_validate_json, output)
    if findings.refusal:
        raise Invalid(findings.refusal.code, findings.refusal.detail)
    return findings


@asynccontextmanager
async def _scratch_folder() -> AsyncIterator[Path]:
    temporary = await asyncio.to_thread(_new_temporary_folder)
    try:
        # A folder's name can get into a suite's, which must not differ from one upload to the next.
        yield temporary / "upload"
    finally:
        await asyncio.to_thread(shutil.rmtree, temporary, ignore_errors=True)


def _new_temporary_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="skillgrid-folder-")).resolve()


async def _run_child(request: object, body: bytes) -> bytes:
    caps = Caps(_MAX_SECONDS, _MAX_SECONDS, _MAX_MEMORY_BYTES)
    try:
        return await run_capped("skillgrid.folder_imports.child", request, body, caps)
    except OutOfTime:
        detail = f"The folder takes over {_MAX_SECONDS} seconds to read. {_REMEDY}"
        raise Invalid("folder_too_large", detail) from None
    except ChildFailed as failure:
        log.warning("folder.reader_crashed", cause=str(failure) or "It ran out of memory.")
        detail = (
            f"The folder needs too much memory, or crashed the program that reads it. {_REMEDY}"
        )
        raise Invalid("unreadable_folder", detail) from None
