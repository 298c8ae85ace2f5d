"""Skillgrid as real processes."""

import multiprocessing
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from skillgrid.cli.main import app
from tests.support.client import Client, eventually

COMMAND = [sys.executable, "-m", "skillgrid"]
ROOT = Path(__file__).parents[2]
_FORKS = multiprocessing.get_context("forkserver")


def variables(**settings):
    return {f"SKILLGRID_{name.upper()}": str(value) for name, value in settings.items() if value}


class Process:
    def __init__(self, arguments, log, settings):
        self._log = log
        log.touch()
        self.popen = self._start(list(map(str, arguments)), os.environ | variables(**settings))

    def _start(self, arguments, environment):
        with self._log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            return subprocess.Popen([*COMMAND, *arguments], env=environment, **streams)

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


class ForkedProcess(Process):
    """Spares each process ten seconds of imports, by forking one that has made them."""

    def _start(self, arguments, environment):
        _FORKS.set_forkserver_preload(
            ["skillgrid.cli.main", "skillgrid.server.process", "skillgrid.llm.gateway"]
        )
        fork = _Fork(target=_run_command, args=(arguments, dict(environment), self._log))
        fork.start()
        return fork


class _Fork(_FORKS.Process):
    """With the methods of Popen."""

    def poll(self):
        return self.exitcode

    def wait(self, seconds=None):
        self.join(seconds)
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)


def _run_command(arguments, environment, log):
    os.environ.clear()
    os.environ.update(environment)
    with log.open("w") as output:
        for descriptor in (1, 2):
            os.dup2(output.fileno(), descriptor)
    app(arguments, prog_name="skillgrid")


def running_with(argument):
    """The ids of the processes on this machine that were given the argument."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [process.name] * (
                argument.encode() in (process / "cmdline").read_bytes().split(b"\0")
            )
    return found
