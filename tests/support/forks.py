"""`skillgrid` processes that skip ten seconds of imports, by being forked from the tests' own.

multiprocessing's fork server would make the imports again, and a shell script could not use it.
"""

import json
import multiprocessing
import os
import select
import signal
import socket
import socketserver
import sys
import tempfile
from contextlib import contextmanager, suppress

from skillgrid.cli.main import app
from tests.support import fork_client
from tests.support.processes import Process

_FORK = multiprocessing.get_context("fork")


class ForkServer(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    """A copy of this process, made while its threads are idle, that forks for each command."""

    timeout = 1

    @classmethod
    @contextmanager
    def running(cls):
        with tempfile.TemporaryDirectory() as folder, cls(f"{folder}/socket", _Handler) as server:
            process = _FORK.Process(target=server._serve_while_parent_lives, args=[os.getpid()])
            process.start()
            try:
                yield server
            finally:
                process.kill()
                process.join()

    @property
    def command(self):
        """The start of a command line that acts as `skillgrid`."""
        return [sys.executable, "-I", "-S", fork_client.__file__, self.server_address]

    def _serve_while_parent_lives(self, parent_id):
        while os.getppid() == parent_id:
            self.handle_request()
            self.collect_children()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        _, streams, _, _ = socket.recv_fds(self.connection, 1, 3)
        request = json.loads(self.rfile.readline())
        process = _FORK.Process(target=_run_command, args=[streams, *request])
        process.start()
        self.wfile.write(b"%d\n" % process.pid)
        process.join()
        self.wfile.write(b"%d\n" % process.exitcode)


def _run_command(streams, arguments, environment, folder):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # It was chosen by the variables of the tests.
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    # pytest had put its own in their place.
    sys.stdin = os.fdopen(0)
    sys.stdout = os.fdopen(1, "w", buffering=1)
    sys.stderr = os.fdopen(2, "w", buffering=1)
    app(arguments, prog_name="skillgrid")


class ForkedProcess(Process):
    def __init__(self, server, arguments, log, settings):
        self._server = server
        super().__init__(arguments, log, settings)

    def _start(self, arguments, environment, streams):
        address = self._server.server_address
        return _Fork(fork_client.request_fork(address, arguments, environment, streams))


class _Fork:
    """A forked command, with the methods of Popen."""

    def __init__(self, replies):
        self._replies = replies
        self.pid = int(replies.readline())
        self.returncode = None

    def wait(self, seconds=None):
        if self.returncode is None:
            ended, _, _ = select.select([self._replies], [], [], seconds)
            if ended:
                with self._replies:
                    self.returncode = int(self._replies.readline())
        return self.returncode

    def poll(self):
        return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
