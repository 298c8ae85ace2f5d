"""A new user's shell, which times each command from its start to its exit."""

import os
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.rig import RAISED_LIMITS, Rig
from tests.support.processes import COMMAND, variables

# Seldom, as it takes time from the simulator.
_SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Ran:
    seconds: float
    output: str
    megabytes: float
    """The peak of all the shell's processes together. A page that they share counts once."""
    largest_megabytes: float
    """The peak resident size of the largest one."""


class Shell:
    """It has an empty home, so the first command in it finds nothing cached, stored or warm."""

    def __init__(self, rig: Rig) -> None:
        self.folder = rig.folder()
        self._variables = _variables(rig, rig.folder())
        # A command's processes may outlive it, and work for the next.
        self._pids: set[int] = set()

    def run(self, command: list[str]) -> Ran:
        together, largest = [0.0], [0.0]
        ended = threading.Event()

        def sample_memory() -> None:
            while not ended.wait(_SAMPLE_SECONDS):
                self._pids = _with_children(self._pids)
                together.append(sum(_megabytes(pid, "smaps_rollup", "Pss") for pid in self._pids))
                largest.extend(_megabytes(pid, "status", "VmHWM") for pid in self._pids)

        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=self._variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._pids.add(process.pid)
        sampler = threading.Thread(target=sample_memory)
        sampler.start()
        output, _ = process.communicate()
        seconds = time.perf_counter() - started
        ended.set()
        sampler.join()
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{output}")
        return Ran(seconds, output, max(together), max(largest))

    def stop_warm_server(self) -> None:
        subprocess.run([*COMMAND, "warm", "stop"], env=self._variables, capture_output=True)


@contextmanager
def new_shell(rig: Rig) -> Iterator[Shell]:
    shell = Shell(rig)
    try:
        yield shell
    finally:
        shell.stop_warm_server()


def _variables(rig: Rig, home: Path) -> dict[str, str]:
    inherited = ("PATH", "PYTHONPATH", "OPENAI_API_KEY", "OPENAI_BASE_URL")
    quiet = [f"PROMPTFOO_DISABLE_{each}" for each in ("TELEMETRY", "UPDATE", "REMOTE_GENERATION")]
    # The simulator as their proxy refuses whatever they might send elsewhere.
    proxies = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"]
    return {
        **{name: os.environ[name] for name in inherited if name in os.environ},
        **dict.fromkeys(quiet, "1"),
        **dict.fromkeys(proxies, rig.url),
        **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1"),
        **variables(**RAISED_LIMITS),
        "HOME": str(home),
        "TMPDIR": str(home),
    }


def _with_children(pids: set[int]) -> set[int]:
    """Return those of the processes that still run, and their children."""
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            pid, parent = int(stat.parent.name), int(stat.read_text().rpartition(")")[2].split()[1])
            if pid in pids or parent in pids:
                found.add(pid)
    return found


def _megabytes(pid: int, file: str, line: str) -> float:
    with suppress(OSError):
        text = Path(f"/proc/{pid}/{file}").read_text()
        if found := re.search(rf"^{line}:\s+(\d+)", text, re.MULTILINE):
            return int(found[1]) / 1024
    return 0
