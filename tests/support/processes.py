"""Skillgrid as real processes."""

import json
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
        environment = os.environ | variables(**settings)
        with Path(os.devnull).open() as nothing, log.open("w") as output:
            streams = [nothing.fileno(), output.fileno(), output.fileno()]
            self.popen = self._start(list(map(str, arguments)), environment, streams)

    def _start(self, arguments, environment, streams):
        stdin, stdout, stderr = streams
        command = [*COMMAND, *arguments]
        return subprocess.Popen(command, env=environment, stdin=stdin, stdout=stdout, stderr=stderr)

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
    """Return the ids of the processes on this machine that were given the argument."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if argument.encode() in (process / "cmdline").read_bytes().split(b"\0"):
                found.append(process.name)
    return found


def problem_printed(ran):
    """Return the error of a command that had `--json`, which leaves no line among the results."""
    assert ran.stdout == ""
    return json.loads(ran.stderr.splitlines()[-1])
