"""Running a program on the host, under its keeper."""

import asyncio
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from skillgrid.attempts.subscription import keeper
from skillgrid.attempts.subscription.base import Command, Exit
from skillgrid.attempts.subscription.folder import Folder
from skillgrid.llm.faults import CallFailed, FaultCode

# All else stays out: a provider's key would be billed in place of the subscription.
_PASSED_ON = (
    *("HOME", "USER", "LOGNAME", "SHELL", "PATH", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"),
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)
# Files that look like a bare repository could give Git a command to run.
_GIT = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "safe.bareRepository",
    "GIT_CONFIG_VALUE_0": "explicit",
}
_MOST_BYTES = 64 * 2**20
_LAST_BYTES = 4000

ReadLine = Callable[[str], bool]
"""It returns whether to go on."""


async def run_on_host(
    start: Sequence[str],
    command: Command,
    folder: Folder,
    variables: Sequence[str],
    read_line: ReadLine | None = None,
) -> Exit:
    """Run a command in the folder. However this ends, none of its processes is left."""
    for name, text in {**command.own_files, "input": command.input}.items():
        (folder.root / name).write_bytes(text.encode())
    environment = {
        name: os.environ[name] for name in (*_PASSED_ON, *variables) if name in os.environ
    }
    environment |= {"TMPDIR": str(folder.scratch), "GIT_CEILING_DIRECTORIES": str(folder.root)}
    errors = folder.root / "errors"
    with errors.open("wb") as error_file:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", keeper.__file__, str(folder.root)),
            *(*start, *command.arguments),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=error_file,
            cwd=folder.workspace,
            env={**environment, **_GIT, **command.environment},
            start_new_session=True,
            limit=_MOST_BYTES,
        )
    assert process.stdout is not None
    try:
        output = await _read(process.stdout, read_line)
    finally:
        await process.communicate(b"\n")
    return Exit(await process.wait(), output, _end_of(errors))


async def _read(stream: asyncio.StreamReader, read_line: ReadLine | None) -> str:
    unread, size_bytes = "", 0
    while True:
        try:
            line = await stream.readline()
        except ValueError:
            raise _too_much() from None
        if (size_bytes := size_bytes + len(line)) > _MOST_BYTES:
            raise _too_much()
        text = line.decode(errors="replace")
        if not (read_line and text.startswith("{")):
            unread = (unread + text)[-_LAST_BYTES:]
        elif not read_line(text):
            return unread
        if not line:
            return unread


def _too_much() -> CallFailed:
    return CallFailed(FaultCode.PROGRAM_FAILED, f"The program wrote over {_MOST_BYTES >> 20} MiB.")


def _end_of(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _LAST_BYTES))
        return file.read().decode(errors="replace")
