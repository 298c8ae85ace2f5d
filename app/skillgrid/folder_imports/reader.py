"""Reading each folder in a process of its own, as a pattern or a parser may hang or swell."""

import asyncio
import json
import shutil
import signal
import sys
import tempfile
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

import structlog

from skillgrid.folder_imports.findings import FolderFindings
from skillgrid.kit.problems import Invalid
from skillgrid.kit.processes import child_process, python_environment

log = structlog.get_logger(__name__)

_MAX_SECONDS = 60
_MAX_MEMORY_BYTES = 2**30
_REMEDY = "Pick one nearer to the skills, or use `skillgrid run` on it."


async def read_folder_upload(
    body: bytes, name: str, field_map: Mapping[str, str]
) -> FolderFindings:
    """Read a zip, or the JSON of a `FolderUpload`. `name` is for one with no top folder."""
    async with _scratch_folder() as scratch:
        request = {
            "scratch": str(scratch),
            "name": name,
            "field_map": field_map,
            "max_seconds": _MAX_SECONDS,
            "max_memory_bytes": _MAX_MEMORY_BYTES,
        }
        output = await _run_child(json.dumps(request), body)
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


async def _run_child(request: str, body: bytes) -> bytes:
    detail = f"The folder takes over {_MAX_SECONDS} seconds to read. {_REMEDY}"
    too_slow = Invalid("folder_too_large", detail)
    command = (sys.executable, "-P", "-m", "skillgrid.folder_imports.child", request)
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
    try:
        async with (
            child_process(*command, **pipes, env=python_environment()) as child,
            asyncio.timeout(_MAX_SECONDS),
        ):
            output, errors = await child.communicate(body)
    except TimeoutError:
        raise too_slow from None
    if child.returncode == -signal.SIGXCPU:
        raise too_slow
    if child.returncode != 0:
        log.warning("folder.reader_crashed", cause=errors[-2000:].decode(errors="replace"))
        detail = (
            f"The folder needs too much memory, or crashed the program that reads it. {_REMEDY}"
        )
        raise Invalid("unreadable_folder", detail)
    return output
