"""A small disk of a test's own, which it can fill."""

import errno
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event


class CannotMount(Exception):
    pass


class SmallDisk:
    def __init__(self, folder):
        self.folder = folder
        self._filler = folder / "filler"

    @classmethod
    @contextmanager
    def mounted(cls, megabytes):
        with tempfile.TemporaryDirectory(prefix="skillgrid-disk-") as folder:
            command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
            if subprocess.run(command, capture_output=True, check=False).returncode:
                raise CannotMount
            try:
                yield cls(Path(folder))
            finally:
                subprocess.run(["umount", "--lazy", folder], check=True)

    def fill(self):
        with self._filler.open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    @contextmanager
    def kept_full(self):
        """Take all the room that comes free, as a log that has run away does."""

        def keep_filling():
            while not done.wait(0.01):
                self.fill()

        done = Event()
        self.fill()
        with ThreadPoolExecutor() as threads:
            threads.submit(keep_filling)
            try:
                yield
            finally:
                done.set()

    def make_room(self):
        self._filler.unlink()
