"""One command inside bubblewrap. The sandbox's folders are in memory, and go with it."""

import json
import os
import select
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import IO, Any

from skillgrid.attempts.commands import HOME
from skillgrid.attempts.workspace.memory import MemoryGauge
from skillgrid.attempts.workspace.procfs import copy_descriptor_of_child, number, processes_in
from skillgrid.attempts.workspace.schemas import Node, WorkspacePlan
from skillgrid.attempts.workspace.transfer import pack
from skillgrid.kit.terms import Limit

_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_ETC_PATHS = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts")
_SCRATCH = ("/tmp", "/dev/shm")
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
PACKAGES = "/opt/packages"
ISOLATION = (
    "--unshare-all",
    "--unshare-user",
    "--disable-userns",
    "--die-with-parent",
    "--new-session",
    "--hostname",
    "sandbox",
)
_NOBODY = 65534
_PAGE_BYTES = 4096
_MOST_SCRATCH_FILES = 20_000
# The command waits for a line, so that its files can be stamped first. The kernel's limits are
# twice ours: they hold between two polls of the sandbox, and it is the poll that reports.
# Once it is unpacked, the archive's descriptor serves to hand out the list of System V segments.
# Skills say to `pip install` first, which must succeed at once for what is installed already.
_LAUNCH = """
tar -xpf - <&{archive} || exit
ulimit -u {processes} -d {memory_kib} -f {file_kib} -c 0 || exit
echo 1000 >/proc/self/oom_score_adj
export PATH={path} HOME=/tmp PYTHONUSERBASE={packages}
export PIP_NO_INDEX=1 PIP_BREAK_SYSTEM_PACKAGES=1
exec {archive}<&-
test -r /proc/sysvipc/shm && exec {archive}</proc/sysvipc/shm
echo ready
read -r && exec nice bash /run/command </dev/null {archive}<&-
"""
_PATH = f"/run/bin:{SYSTEM_PATH}:{PACKAGES}/bin:/node_modules/.bin"
_UV_STAND_IN = Path(__file__).with_name("uv_stand_in.sh")


class NoSandbox(Exception):
    """A failure to start bubblewrap."""


@dataclass(frozen=True)
class SandboxLimits:
    """The resources that the operator lets every command have."""

    memory_bytes: int
    processes: int
    folders: Sequence[Path] = ()
    """The folders that can be read, beside the system's."""
    hidden: Sequence[Path] = ()
    """The folders that can never be read, even inside those."""


@dataclass(frozen=True)
class Extras:
    """What a sandbox is given beyond what every command has."""

    arguments: Sequence[str] = ()
    """For bubblewrap."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """By their paths inside."""
    descriptors: Sequence[int] = ()
    folders: Mapping[str, int] = field(default_factory=dict)
    """More to write in, each with its size in bytes."""
    done: Event = field(default_factory=Event)
    """Set it to end the command, and still have its files."""


@dataclass(frozen=True)
class SandboxProcess:
    """A sandbox whose command is about to start."""

    process: "subprocess.Popen[bytes]"
    output: int
    root: Path
    workspace: int
    scratch: int
    """This and `workspace` are descriptors of open folders, which outlive the sandbox."""
    init: int
    """A handle on the process that all the others die with."""
    memory: MemoryGauge

    def release(self) -> None:
        """Let the command start."""
        assert self.process.stdin is not None
        os.write(self.process.stdin.fileno(), b"\n")

    def end(self) -> None:
        """Kill the sandbox, and return once no process is left."""
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self.init, signal.SIGKILL)
        waiting = select.poll()
        waiting.register(self.init, select.POLLIN)
        waiting.poll()

    def limit_passed(self, limits: SandboxLimits, plan: WorkspacePlan) -> Limit | None:
        with suppress(OSError):  # It may have just ended.
            processes = processes_in(self.root)
            if sum(number(each.status, b"Threads") for each in processes) > limits.processes:
                return Limit.PROCESSES
            if self.memory.exceeds(limits.memory_bytes, processes):
                return Limit.MEMORY
            disks = [os.statvfs(f"{self.root}{folder}") for folder in (HOME, *_SCRATCH)]
            if sum(d.f_files - d.f_ffree for d in disks) > plan.max_files + _MOST_SCRATCH_FILES:
                return Limit.FILES
        return None


@contextmanager
def start_sandbox(
    command: str,
    nodes: Mapping[str, Node],
    limits: SandboxLimits,
    plan: WorkspacePlan,
    packages: Path | None,
    extras: Extras,
) -> Iterator[SandboxProcess]:
    """Start a sandbox with these files, its command held back. Raise NoSandbox or OSError."""
    if (program := shutil.which("bwrap")) is None:
        raise NoSandbox("bubblewrap is not installed")
    with ExitStack() as stack:
        archive, info = (stack.enter_context(_unnamed_file()) for _ in range(2))
        pack(nodes, archive)
        archive.seek(0)
        own = {"/run/bin/uv": _UV_STAND_IN.read_bytes(), "/run/command": command.encode()}
        files = {
            path: _descriptor_of(stack, data) for path, data in {**own, **extras.files}.items()
        }
        launch = _LAUNCH.format(
            archive=archive.fileno(),
            processes=2 * limits.processes,
            memory_kib=2 * limits.memory_bytes // 1024,
            file_kib=2 * max(_disk_bytes(plan), limits.memory_bytes) // 1024,
            path=_PATH,
            packages=PACKAGES,
        )
        sizes = {**dict.fromkeys((HOME, *_SCRATCH), _disk_bytes(plan)), **extras.folders}
        arguments = [program, *ISOLATION, "--clearenv", "--info-fd", str(info.fileno())]
        arguments += [*_own_mounts(sizes), *system_mounts(limits)]
        arguments += [*_package_mounts(packages), *extras.arguments]
        for path, descriptor in files.items():
            arguments += ["--perms", "755", "--ro-bind-data", str(descriptor), path]
        arguments += ["--remount-ro", "/", "--chdir", HOME, "/bin/bash", "--norc", "-c", launch]
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[archive.fileno(), info.fileno(), *files.values(), *extras.descriptors],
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
        messages: list[bytes] = []
        while (line := process.stdout.readline()) != b"ready\n":
            if not line:
                raise NoSandbox(b" ".join(messages).decode(errors="replace") or "bubblewrap failed")
            messages.append(line.strip())
        info.seek(0)
        pid = json.load(info)["child-pid"]
        root = Path(f"/proc/{pid}/root")
        init = os.pidfd_open(pid)
        stack.callback(os.close, init)
        folders = {folder: _open_folder(stack, f"{root}{folder}") for folder in sizes}
        if (segments := copy_descriptor_of_child(pid, archive.fileno())) is not None:
            stack.callback(os.close, segments)
        sandbox = SandboxProcess(
            process,
            output=process.stdout.fileno(),
            root=root,
            workspace=folders[HOME],
            scratch=folders[_SCRATCH[0]],
            init=init,
            memory=MemoryGauge(list(folders.values()), segments),
        )
        stack.callback(sandbox.end)
        yield sandbox


def _unnamed_file() -> IO[bytes]:
    """Return a file that needs no room on a disk, if this build of Python can make one."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("sandbox"), "w+b")
    return TemporaryFile()


def _descriptor_of(stack: ExitStack, data: bytes) -> int:
    file = stack.enter_context(_unnamed_file())
    file.write(data)
    file.seek(0)
    return file.fileno()


def _open_folder(stack: ExitStack, path: str) -> int:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    stack.callback(os.close, descriptor)
    return descriptor


def _disk_bytes(plan: WorkspacePlan) -> int:
    """Return the size of the sandbox's disk, on which each file takes whole pages."""
    return plan.max_bytes + (plan.max_files + 1) * _PAGE_BYTES


def _unprivileged() -> dict[str, Any]:
    """Return the arguments with which Popen drops root, if this process has it.

    Root would still own the system's files inside, and have no limit on processes.
    """
    return {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


def _own_mounts(sizes: Mapping[str, int]) -> Iterator[str]:
    yield from ("--proc", "/proc", "--dev", "/dev")
    for folder, size_bytes in sizes.items():
        yield from ("--size", str(size_bytes), "--tmpfs", folder)
    yield from ("--remount-ro", "/dev")


def _package_mounts(packages: Path | None) -> Iterator[str]:
    # Skills say `python`, which Debian and others have only as `python3`.
    if python := shutil.which("python3", path=SYSTEM_PATH):
        yield from ("--symlink", python, "/run/bin/python")
    if packages:
        yield from ("--ro-bind", str(packages), PACKAGES)
        # Node looks in every folder above a script, for `import` as well as for `require`.
        yield from ("--symlink", f"{PACKAGES}/node_modules", "/node_modules")


def system_mounts(limits: SandboxLimits) -> Iterator[str]:
    """Yield the arguments that let a sandbox read the system's programs, and nothing private."""
    shown = [path.resolve() for path in limits.folders]
    for path in map(Path, (*_SYSTEM_FOLDERS, *_ETC_PATHS)):
        if path.is_symlink():
            yield from ("--symlink", str(path.readlink()), str(path))
        elif path.exists():
            shown.append(path)
    for path in shown:
        yield from ("--ro-bind", str(path), str(path))
    hidden = {path.resolve() for path in limits.hidden if path.is_dir()} - set(shown)
    inside = {path for path in hidden if any(map(path.is_relative_to, shown))}
    for path in inside:
        if inside.isdisjoint(path.parents):
            yield from ("--tmpfs", str(path), "--remount-ro", str(path))
