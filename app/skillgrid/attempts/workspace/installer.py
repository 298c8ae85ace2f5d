"""The installing of packages: once for each distinct set, into a folder that sandboxes can read.

None of a package's own code runs. Even so, uv and npm run in a sandbox, with no key to find.
"""

import asyncio
import json
import os
import re
import shutil
import ssl
import time
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from filelock import AsyncFileLock
from uv import find_uv_bin

from skillgrid.attempts.workspace.bubblewrap import (
    ISOLATION,
    PACKAGES,
    SYSTEM_PATH,
    SandboxLimits,
    system_mounts,
)
from skillgrid.formats.packages import Packages
from skillgrid.kit.processes import child_process
from skillgrid.kit.redaction import Redactor
from skillgrid.kit.tasks import alongside
from skillgrid.kit.text import clip, one_line, storable
from skillgrid.llm.faults import CallFailed, FaultCause

OFF = "installing is turned off on this server (SKILLGRID_INSTALL_PACKAGES)"
_NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf")
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_CERTIFICATES = "/run/certificates.pem"
_UV = "/run/uv"
_UNUSED_SECONDS = 30 * 24 * 3600
_OWN_FOLDER = re.compile(r"[0-9a-f]{32}(?:\.partial)?")
_POLL_SECONDS = 1


@dataclass(frozen=True)
class InstallRules:
    enabled: bool
    folder: Path
    max_seconds: float
    max_bytes: int
    python_index_url: str | None
    npm_registry_url: str | None


class _NotInstalled(Exception):
    pass


def not_installed(packages: Packages, why: str) -> CallFailed:
    detail = f"The packages ({clip(str(packages), 200)}) cannot be installed: {why.rstrip('.')}."
    return CallFailed(FaultCause.PACKAGES_UNAVAILABLE, detail)


class Installer:
    def __init__(self, rules: InstallRules, limits: SandboxLimits) -> None:
        self._rules = rules
        self._limits = limits

    async def install(self, packages: Packages) -> Path:
        """Return the folder that has the packages. Raise CallFailed."""
        if not self._rules.enabled:
            raise not_installed(packages, OFF)
        try:
            folder = await asyncio.to_thread(self._folder_for, packages)
            # Other runs, and other processes, may want the same set just now.
            async with AsyncFileLock(folder.with_suffix(".lock")):
                if not folder.exists():
                    await self._fill(folder, packages)
                folder.touch()
        except (_NotInstalled, OSError) as error:
            raise not_installed(packages, str(error)) from None
        return folder

    def _folder_for(self, packages: Packages) -> Path:
        rules = self._rules
        rules.folder.mkdir(parents=True, exist_ok=True)
        # Compiled packages fit only the Python that they were chosen for.
        python = Path(_program("python3")).resolve() if packages.python else None
        inputs = (dict(packages), str(python), rules.python_index_url, rules.npm_registry_url)
        return rules.folder.resolve() / sha256(repr(inputs).encode()).hexdigest()[:32]

    async def _fill(self, folder: Path, packages: Packages) -> None:
        staging = folder.with_suffix(".partial")
        await asyncio.to_thread(_start_afresh, staging, packages)
        try:
            async with asyncio.timeout(self._rules.max_seconds):
                if packages.python:
                    await self._run(staging, self._uv_command())
                if packages.npm:
                    await self._run(staging, self._npm_command())
            await asyncio.to_thread(shutil.rmtree, staging / "tmp")
            staging.rename(folder)
        except TimeoutError:
            limit = f"{self._rules.max_seconds:g} s (SKILLGRID_INSTALL_TIMEOUT_SECONDS)"
            raise _NotInstalled(f"it took over {limit}") from None
        finally:
            await asyncio.to_thread(shutil.rmtree, staging, ignore_errors=True)

    def _uv_command(self) -> list[str]:
        # With a prefix, and not a virtual environment, no Python that runs here reads a .pth file.
        return [
            *(_UV, "pip", "install", "--quiet", "--no-config", "--only-binary", ":all:"),
            *("--python", _program("python3"), "--prefix", PACKAGES, "--compile-bytecode"),
            *("--requirements", "requirements.txt"),
        ]

    def _npm_command(self) -> list[str]:
        # npm before 11 passes over the --allow flags, and fetches a repository only with git.
        return [
            *(_program("npm"), "install", "--ignore-scripts", "--git=false", "--loglevel=error"),
            *(f"--allow-{source}=none" for source in ("git", "remote", "file", "directory")),
            *("--no-audit", "--no-fund", "--no-update-notifier", "--fetch-retry-maxtimeout=10000"),
        ]

    async def _run(self, staging: Path, command: Sequence[str]) -> None:
        variables = self._variables()
        sandboxed = [*self._sandbox(staging), *command]
        async with (
            child_process(
                *sandboxed, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, env=variables, umask=0o022
            ) as process,
            alongside(self._watch_size(staging)),
        ):
            output, _ = await process.communicate()
        await self._check_size(staging)
        if process.returncode:
            # A registry's or a proxy's address may have a password in it.
            redact = Redactor(value for value in variables.values() if "@" in value)
            message = one_line(redact(storable(output.decode(errors="replace"))))
            raise _NotInstalled(clip(message.partition("npm error A complete log")[0], 600).strip())

    async def _watch_size(self, staging: Path) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            await self._check_size(staging)

    async def _check_size(self, staging: Path) -> None:
        if await asyncio.to_thread(_size_bytes, staging) > self._rules.max_bytes:
            limit = f"{self._rules.max_bytes:,} bytes (SKILLGRID_INSTALL_MAX_BYTES)"
            raise _NotInstalled(f"they take over {limit}")

    def _sandbox(self, staging: Path) -> list[str]:
        arguments = [shutil.which("bwrap") or "bwrap", *ISOLATION, "--share-net"]
        arguments += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
        arguments += ["--bind", str(staging / "tmp"), "/tmp", *system_mounts(self._limits)]
        for path in _NETWORK_FILES:
            arguments += ["--ro-bind-try", path, path]
        if certificates := ssl.get_default_verify_paths().cafile:
            arguments += ["--ro-bind", certificates, _CERTIFICATES]
        arguments += ["--ro-bind", find_uv_bin(), _UV, "--bind", str(staging), PACKAGES]
        return [*arguments, "--chdir", PACKAGES]

    def _variables(self) -> dict[str, str]:
        proxies = (name for upper in _PROXY_VARIABLES for name in (upper, upper.lower()))
        certificates = ssl.get_default_verify_paths().cafile and _CERTIFICATES
        variables = {
            **{name: os.environ.get(name) for name in proxies},
            "PATH": SYSTEM_PATH,
            "HOME": "/tmp",
            "SSL_CERT_FILE": certificates,
            "NODE_EXTRA_CA_CERTS": certificates,
            "UV_LINK_MODE": "copy",
            "UV_DEFAULT_INDEX": self._rules.python_index_url,
            "NPM_CONFIG_REGISTRY": self._rules.npm_registry_url,
        }
        return {name: value for name, value in variables.items() if value}


def _program(name: str) -> str:
    found = shutil.which(name, path=SYSTEM_PATH)
    if found is None:
        raise _NotInstalled(f"the server has no {name} in {SYSTEM_PATH}")
    return found


def _start_afresh(staging: Path, packages: Packages) -> None:
    """Make the folder, with the lists for uv and npm, and clear away the sets that nobody uses."""
    for other in staging.parent.iterdir():
        with suppress(OSError):  # Another process may be clearing it too.
            is_unused = time.time() - other.stat().st_mtime > _UNUSED_SECONDS
            if other == staging or (is_unused and _OWN_FOLDER.fullmatch(other.name)):
                shutil.rmtree(other)
    (staging / "tmp").mkdir(parents=True)
    staging.chmod(0o755)
    (staging / "requirements.txt").write_text("\n".join(packages.python), "utf-8")
    (staging / "package.json").write_text(json.dumps({"dependencies": packages.npm_ranges}))


def _size_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # The installer moves files as it goes.
                total += Path(parent, name).lstat().st_size
    return total
