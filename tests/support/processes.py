"""Skillgrid as real processes."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.client import Client, eventually

COMMAND = [sys.executable, "-m", "skillgrid"]
ROOT = Path(__file__).parents[2]


def variables(**settings):
    return {f"SKILLGRID_{name.upper()}": str(value) for name, value in settings.items() if value}


class Process:
    def __init__(self, arguments, log, settings):
        self._log = log
        with log.open("w") as output:
            self.popen = subprocess.Popen(
                [*COMMAND, *arguments],
                env=os.environ | variables(**settings),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        def look():
            ended = self.popen.poll() is not None
            found = re.search(pattern, self.output)
            assert found or not ended, self.output
            return found

        return eventually(look, 90)

    def client(self, **options):
        return Client(self.wait_for(r"serving at (http\S+)")[1], **options)

    def kill(self):
        self.popen.kill()
        self.popen.wait()


def running_with(argument):
    """The ids of the processes on this machine that were given the argument."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [process.name] * (
                argument.encode() in (process / "cmdline").read_bytes().split(b"\0")
            )
    return found
