"""The warm server's side."""

import gc
import os
import socket
import time
from contextlib import chdir, closing, suppress
from dataclasses import asdict
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any, NoReturn

from skillgrid.server.process import command_server
from skillgrid.settings import load_settings
from skillgrid.warm.messages import Channel, WarmStatus

_LOOK_SECONDS = 1


class WarmServer:
    def __init__(self, path: Path, inode: int, data_dir: str) -> None:
        self._path = path
        self._inode = inode
        self._data_dir = data_dir
        self._idle_seconds = load_settings().warm_seconds
        self._stop_at = time.monotonic() + self._idle_seconds
        self._in_use = Lock()
        self._asked_to_stop = Event()

    def run(self, listener: socket.socket) -> NoReturn:
        Thread(target=self._accept, args=[listener], daemon=True).start()
        while not self._asked_to_stop.wait(_LOOK_SECONDS):
            is_idle = not self._in_use.locked() and time.monotonic() > self._stop_at
            if is_idle or not self._has_socket():
                break
        self._remove_socket()
        with self._in_use:
            os._exit(0)

    def _accept(self, listener: socket.socket) -> None:
        while True:
            connection, _ = listener.accept()
            Thread(target=self._answer, args=[Channel(connection)], daemon=True).start()

    def _answer(self, channel: Channel) -> None:
        with closing(channel), suppress(OSError):
            status = self._status()
            channel.send(**asdict(status))
            request = channel.receive()
            if request["ask"] == "stop":
                self._asked_to_stop.set()
                if not status.in_use:
                    channel.receive()  # The command learns that we have left when this closes.
            elif self._in_use.acquire(blocking=False):
                try:
                    self._serve_command(channel, request)
                finally:
                    self._stop_at = time.monotonic() + self._idle_seconds
                    self._in_use.release()
                channel.send(closed=True)
                gc.collect()  # Left to itself, it would keep about 1 MB of each command.

    def _serve_command(self, channel: Channel, request: dict[str, Any]) -> None:
        os.utime(self._path)
        should_close, has_closed = Event(), Event()
        Thread(target=self._watch, args=[channel, should_close, has_closed], daemon=True).start()
        try:
            with chdir(request["folder"]):
                settings = load_settings(subscription=request["subscription"])
                with command_server(settings, worker=request["worker"]) as url:
                    channel.send(url=url)
                    should_close.wait()
        finally:
            has_closed.set()

    def _watch(self, channel: Channel, should_close: Event, has_closed: Event) -> None:
        """End with a command that leaves before the data folder has been closed."""
        with suppress(OSError, ValueError):  # The second is from a channel that we have closed.
            channel.receive()
            should_close.set()
            channel.receive()
        if not has_closed.is_set():
            # Its spending and its hold on the folder must end with it, and a crash is safe.
            self._remove_socket()
            os._exit(1)

    def _status(self) -> WarmStatus:
        in_use = self._in_use.locked()
        left = None if in_use else round(max(self._stop_at - time.monotonic(), 0), 1)
        return WarmStatus(os.getpid(), self._data_dir, in_use, left)

    def _has_socket(self) -> bool:
        with suppress(OSError):
            return self._path.stat().st_ino == self._inode
        return False

    def _remove_socket(self) -> None:
        if self._has_socket():
            self._path.unlink(missing_ok=True)
