"""One command inside bubblewrap. The sandbox's folders are in memory, and go with it."""

import json
import os
import re
import select
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from skillgrid.attempts.commands import HOME
from skillgrid.attempts.workspace.schemas import Node, WorkspacePlan
from skillgrid.attempts.workspace.transfer import pack
from skillgrid.kit.terms import Limit

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_OF_ETC = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts")
_SCRATCH = ("/tmp", "/dev/shm")
_NOBODY = 65534
_PAGE_BYTES = 4096
_MOST_SCRATCH_FILES = 20_000
# The command waits for a line, so that its files can be stamped first. The kernel's limits are
# twice ours: they hold between two looks at the sandbox, and it is the look that reports.
_LAUNCH = """
tar -xpf - <&{archive} || exit
exec {archive}<&-
ulimit -u {processes} -d {memory_kib} -f {file_kib} -c 0 || exit
echo 1000 >/proc/self/oom_score_adj
export PATH=/usr/local/bin:/usr/bin:/bin HOME=/tmp
echo ready
read -r && exec nice bash /run/command </dev/null
"""


class NoSandbox(Exception):
    pass


@dataclass(frozen=True)
class SandboxLimits:
    """What the operator lets every command have."""

    memory_bytes: int
    processes: int
    folders: Sequence[Path] = ()
    """Readable, beside the system's."""
    hidden: Sequence[Path] = ()
    """Never readable, even inside those."""


@dataclass(frozen=True)
class SandboxProcess:
    """A sandbox whose command is about to start."""

    process: "subprocess.Popen[bytes]"
    output: int
    root: Path
    workspace: int
    scratch: int
    """Open folders, which outlive the sandbox."""
    init: int
    """A handle on the process that all the others die with."""

    def release(self) -> None:
        assert self.process.stdin is not None
        os.write(self.process.stdin.fileno(), b"\n")

    def end(self) -> None:
        """Returns once no process is left."""
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self.init, signal.SIGKILL)
        waiting = select.poll()
        waiting.register(self.init, select.POLLIN)
        waiting.poll()

    def limit_passed(self, walls: SandboxLimits, plan: WorkspacePlan) -> Limit | None:
        with suppress(OSError):  # It may have just ended.
            statuses = [_status(each) for each in (self.root / "proc").glob("[0-9]*")]
            if sum(_field(text, "Threads") for text in statuses) > walls.processes:
                return Limit.PROCESSES
            kib = sum(_field(text, name) for text in statuses for name in ("RssAnon", "RssShmem"))
            if kib * 1024 > walls.memory_bytes:
                return Limit.MEMORY
            disks = [os.statvfs(f"{self.root}{folder}") for folder in (HOME, *_SCRATCH)]
            if sum(d.f_files - d.f_ffree for d in disks) > plan.max_files + _MOST_SCRATCH_FILES:
                return Limit.FILES
        return None


def _status(process: Path) -> str:
    with suppress(OSError):
        return (process / "status").read_text(errors="replace")
    return ""


def _field(status: str, name: str) -> int:
    return int(found[1]) if (found := re.search(rf"(?m)^{name}:\s+(\d+)", status)) else 0


@contextmanager
def jailed(
    command: str, nodes: Mapping[str, Node], walls: SandboxLimits, plan: WorkspacePlan
) -> Iterator[SandboxProcess]:
    """Raises NoSandbox, or OSError."""
    if (program := shutil.which("bwrap")) is None:
        raise NoSandbox("bubblewrap is not installed")
    with ExitStack() as stack:
        archive, script, info = (stack.enter_context(_memory_file()) for _ in range(3))
        pack(nodes, archive)
        script.write(command.encode())
        for file in (archive, script):
            file.seek(0)
        launch = _LAUNCH.format(
            archive=archive.fileno(),
            processes=2 * walls.processes,
            memory_kib=2 * walls.memory_bytes // 1024,
            file_kib=2 * _disk_bytes(plan) // 1024,
        )
        process = subprocess.Popen(
            [
                *(program, "--unshare-all", "--unshare-user", "--disable-userns", "--clearenv"),
                *("--die-with-parent", "--new-session", "--hostname", "sandbox"),
                *("--info-fd", str(info.fileno()), *_mounts(walls, _disk_bytes(plan))),
                *("--ro-bind-data", str(script.fileno()), "/run/command", "--remount-ro", "/"),
                *("--chdir", HOME, "/bin/bash", "--norc", "-c", launch),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[archive.fileno(), script.fileno(), info.fileno()],
            bufsize=0,
            cwd="/",
            env={},
            # A signal to the server's terminal must not end commands that it means to wait for.
            start_new_session=True,
            **_unprivileged(),
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        assert process.stdout is not None
        said: list[bytes] = []
        while (line := process.stdout.readline()) != b"ready\n":
            if not line:
                raise NoSandbox(b" ".join(said).decode(errors="replace") or "bubblewrap failed")
            said.append(line.strip())
        info.seek(0)
        pid = json.load(info)["child-pid"]
        root = Path(f"/proc/{pid}/root")
        stack.callback(os.close, init := os.pidfd_open(pid))
        folders = []
        for path in (HOME, _SCRATCH[0]):
            folders.append(os.open(f"{root}{path}", os.O_RDONLY | os.O_DIRECTORY))
            stack.callback(os.close, folders[-1])
        jail = SandboxProcess(process, process.stdout.fileno(), root, folders[0], folders[1], init)
        stack.callback(jail.end)
        yield jail


def _memory_file() -> IO[bytes]:
    return os.fdopen(os.memfd_create("skillgrid"), "w+b")


def _disk_bytes(plan: WorkspacePlan) -> int:
    """Each file takes whole pages."""
    return plan.max_bytes + (plan.max_files + 1) * _PAGE_BYTES


def _unprivileged() -> dict[str, Any]:
    """Root would still own the system's files inside, and have no limit on processes."""
    return {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


def _mounts(walls: SandboxLimits, disk_bytes: int) -> Iterator[str]:
    yield from ("--proc", "/proc", "--dev", "/dev")
    for folder in (HOME, *_SCRATCH):
        yield from ("--size", str(disk_bytes), "--tmpfs", folder)
    yield from ("--remount-ro", "/dev")
    shown = [path.resolve() for path in walls.folders]
    for path in map(Path, (*_SYSTEM, *_OF_ETC)):
        if path.is_symlink():
            yield from ("--symlink", str(path.readlink()), str(path))
        elif path.exists():
            shown.append(path)
    for path in shown:
        yield from ("--ro-bind", str(path), str(path))
    hidden = {path.resolve() for path in walls.hidden if path.is_dir()} - set(shown)
    inside = {path for path in hidden if any(map(path.is_relative_to, shown))}
    for path in (path for path in inside if inside.isdisjoint(path.parents)):
        yield from ("--tmpfs", str(path), "--remount-ro", str(path))
