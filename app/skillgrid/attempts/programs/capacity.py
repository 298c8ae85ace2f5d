"""How many programs this machine can run at once."""

import os
from contextlib import suppress
from pathlib import Path

from skillgrid.attempts.programs.runner import PROGRAM_MEMORY_BYTES

# A program starts with seconds of CPU, and then mostly waits for its model.
_PROGRAMS_A_CORE = 2
_SHARE_OF_MEMORY = 0.5
_CGROUP = Path("/sys/fs/cgroup")


def programs_at_once(memory_bytes: int, cores: float) -> int:
    by_memory = memory_bytes * _SHARE_OF_MEMORY / PROGRAM_MEMORY_BYTES
    return max(1, int(min(by_memory, cores * _PROGRAMS_A_CORE)))


def machine_capacity() -> int:
    """Go by the machine, or by the limits of the container that this process is in."""
    memory_bytes, cores = 0, 1.0
    with suppress(AttributeError):  # Only Linux runs programs.
        cores = len(os.sched_getaffinity(0))
        memory_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # Either file says "max" if there is no limit.
    with suppress(OSError, ValueError):
        memory_bytes = min(memory_bytes, int((_CGROUP / "memory.max").read_text()))
    with suppress(OSError, ValueError):
        quota, period = map(int, (_CGROUP / "cpu.max").read_text().split())
        cores = min(cores, quota / period)
    return programs_at_once(memory_bytes, cores)
