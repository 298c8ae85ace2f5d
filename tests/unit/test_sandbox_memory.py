"""What counts towards a sandbox's limit on memory, in real bubblewrap."""

import asyncio
import shlex

import pytest

from skillgrid.attempts.workspace.bubblewrap import SandboxLimits
from skillgrid.attempts.workspace.sandbox import Sandbox
from skillgrid.attempts.workspace.schemas import WorkspacePlan
from skillgrid.kit.terms import Limit

pytestmark = pytest.mark.usefixtures("bubblewrap")

MB = 2**20
PLAN = WorkspacePlan(
    shell=True,
    shell_off=None,
    max_seconds=30,
    command_seconds=30,
    max_files=10,
    max_bytes=30 * MB,
    max_output_bytes=1000,
    setup_digest="",
)
HELPERS = """
import ctypes, mmap, os, subprocess, time
MB, libc, kept = 2**20, ctypes.CDLL(None), []
libc.mmap.restype = libc.shmat.restype = ctypes.c_void_p
def filled(file, megabytes):
    for _ in range(megabytes):
        file.write(b"x" * MB)
    return file
def memfd(megabytes):
    return filled(open(os.memfd_create("hog"), "w+b", buffering=0), megabytes)
def map_and_close(file, length):
    libc.mmap(None, length, mmap.PROT_READ, mmap.MAP_SHARED, file.fileno(), 0)
    file.close()
def detached_segment(size):
    address = ctypes.c_void_p(libc.shmat(libc.shmget(0, size, 0o600), None, 0))
    ctypes.memset(address, 1, size)
    libc.shmdt(address)
def unmapped(memory):
    memory.madvise(mmap.MADV_DONTNEED)
    return memory
"""
HOGS = {
    "open memfds": "kept.append(memfd(10))",
    "one memfd": "kept.append(memfd(70))",
    "mapped memfds": "map_and_close(memfd(10), 10 * MB)",
    "memfds with one page mapped": "map_and_close(memfd(10), 4096)",
    "System V segments": "detached_segment(10 * MB)",
    "shared mappings": "kept.append(unmapped(filled(mmap.mmap(-1, 10 * MB), 10)))",
}
SHARERS = {
    "forks": "kept = b'x' * 20 * MB; os.fork(); os.fork()",
    "a mapped file": "f = filled(open('/dev/shm/a', 'w+b', buffering=0), 20)\n"
    "m = mmap.mmap(f.fileno(), 0); os.fork(); m[::4096]",
    "a mapped memfd": "f = memfd(20); m = mmap.mmap(f.fileno(), 0); os.fork(); m[::4096]",
}


def run(command):
    sandbox = Sandbox(SandboxLimits(memory_bytes=40 * MB, processes=20), 1, enabled=True)
    try:
        return asyncio.run(sandbox.run(PLAN, command, {}, PLAN.command_seconds))
    finally:
        sandbox.close()


def python(code):
    return f"python3 -c {shlex.quote(HELPERS + code)}"


@pytest.mark.parametrize("hog", HOGS)
def test_memory_that_no_process_shows_counts(hog):
    result = run(python(f"for _ in range(30): {HOGS[hog]}; time.sleep(0.01)"))

    assert (result.exit_code, result.limits_hit) == (None, [Limit.MEMORY]), result.output


def test_the_folders_count_together_however_soon_the_command_ends():
    result = run("for folder in . /tmp /dev/shm; do fallocate -l 15M $folder/big; done")

    assert result.limits_hit == [Limit.MEMORY]


@pytest.mark.parametrize("sharer", SHARERS)
def test_a_page_counts_once(sharer):
    result = run(python(f"{SHARERS[sharer]}; time.sleep(0.15)"))

    assert (result.exit_code, result.limits_hit) == (0, []), result.output
