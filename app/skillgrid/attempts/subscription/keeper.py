"""The parent of a signed-in program. It runs by itself, and leaves no process behind.

It ends the program when the server writes to its input. If that input closes instead, the server
has died, and the folder is removed as well.
"""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

# A program that is renewing its sign-in must have time to save it.
_GRACE_SECONDS = 2
_LOOK_SECONDS = 0.02
_PR_SET_CHILD_SUBREAPER = 36


def remove_folder(folder: Path) -> None:
    for parent, names, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not inner.is_symlink():
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _parents() -> dict[int, int]:
    """Return the parent of every process."""
    if sys.platform != "linux":
        listed = subprocess.run(["/bin/ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True)
        rows = (line.split() for line in listed.stdout.splitlines())
        return {int(process): int(parent) for process, parent in rows}
    parents = {}
    for process in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError, IndexError):
            after_name = Path("/proc", process, "stat").read_bytes().rpartition(b")")[2]
            parents[int(process)] = int(after_name.split()[1])
    return parents


def _descendants() -> set[int]:
    parents, found = _parents(), {os.getpid()}
    while more := {each for each, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {os.getpid()}


def _send(number: int, program: "subprocess.Popen[bytes]", others: set[int]) -> None:
    for process in (-program.pid, *others):
        with suppress(OSError):
            os.kill(process, number)


def _end(program: "subprocess.Popen[bytes]") -> None:
    # Programs start commands in groups of their own, and only Linux gives us their orphans.
    known = _descendants()
    _send(signal.SIGTERM, program, set())
    with suppress(subprocess.TimeoutExpired):
        program.wait(_GRACE_SECONDS)
    _send(signal.SIGKILL, program, known)
    program.wait()
    with suppress(ChildProcessError):
        while True:
            _send(signal.SIGKILL, program, _descendants())
            os.wait()


def main(root: Path, arguments: list[str]) -> int:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # A service manager may signal every process, and the server then stops this one in its turn.
    signal.signal(signal.SIGTERM, lambda *_: None)
    with (root / "input").open("rb") as said:
        program = subprocess.Popen(arguments, stdin=said, start_new_session=True)
    while program.poll() is None and not select.select([0], [], [], 0)[0]:
        time.sleep(_LOOK_SECONDS)
    _end(program)
    if select.select([0], [], [], 0)[0] and not os.read(0, 1):
        remove_folder(root)
    return program.returncode if program.returncode >= 0 else 128 - program.returncode


if __name__ == "__main__":
    try:
        sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
    except OSError as error:
        sys.exit(f"It could not be started: {error}")
